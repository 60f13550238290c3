"""nbgrader, otter-grader and pytest with nbclient, each set up to grade lab 01 at its fastest."""
