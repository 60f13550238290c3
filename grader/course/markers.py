"""The visible lines around a written answer, by which it is found. Saved notebooks hold them."""

import re

LEAD = "**In your own words.**"
ASKED = "*Question `{id}`, {points}. Answer in the cell below.*"
OPENING = "**Your answer to `{id}`:**"
PLACEHOLDER = "*Double-click here, and write your answer in place of this line.*"
CLOSING = "*End of your answer to `{id}`.*"

# The marks for emphasis and code are optional: text copied from a rendered page has none.
MARKER = re.compile(
    r"[*_]{0,2}(?:Question `?(?P<asked>\w+)`?, [\w. ]{1,20}\. Answer in the cell below\."
    r"|Your answer to `?(?P<opening>\w+)`?:"
    r"|End of your answer to `?(?P<closing>\w+)`?\.)[*_]{0,2}"
)
# Where the lesson goes on below a closing line. If it begins otherwise, a build puts RULE first.
RULE = "---"
RESUMES = re.compile(
    rf"^(?:##+ (?!.*[Aa]nswer)|{RULE}$|[*_]{{0,2}}In your own words\.)", re.MULTILINE
)
UNTOUCHED = re.compile(rf"\*?{re.escape(PLACEHOLDER.strip('*'))}\*?")
