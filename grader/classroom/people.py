"""Who is who: the names on the files, the gradebook's lines, GitHub's accounts and the groups."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from grader.base.verdicts import InputError
from grader.classroom.concerns import short_list
from grader.classroom.intake.students import Student, comparable, without_lab_name
from grader.course.typed import no_such

_GROUP = "/group/"  # no file's name starts like this


class Listed(NamedTuple):
    """Someone as a gradebook lists them."""

    name: str
    platform: str
    id: str
    logins: list[str]  # what else a folder or file may be named after

    @property
    def person(self) -> str:
        """The same in every lab, though Moodle gives new ids for each assignment."""
        is_by_id = self.id and (self.platform == "Canvas" or not any(self.logins))
        return "/".join(
            ["", self.platform, *([self.id] if is_by_id else [self.name, *self.logins])]
        )

    @property
    def student(self) -> Student:
        if self.id:
            return Student(self.name, self.platform, self.id)
        return Student(next(filter(None, self.logins)))


class People:
    """Tells which `person`, a mere key, a file's student or a typed name stands for."""

    def __init__(
        self,
        students: Iterable[Student],
        gradebooks: Mapping[str, Sequence[Listed]] = {},  # by lab
        accounts: Mapping[str, str] = {},  # GitHub Classroom's identifiers, by username
    ) -> None:
        self._gradebooks, self.has_gradebook = gradebooks, bool(gradebooks)
        self._lines: dict[str, dict[str, Listed]] = defaultdict(dict)  # by person, then by lab
        self._by_id: dict[tuple[str | None, str | None], Listed] = {}
        self._by_login: dict[str, set[str]] = defaultdict(set)  # or by the words of the name
        self._typed: dict[str, set[str]] = defaultdict(set)  # all else that may name a person
        self._unaccented: dict[str, set[str]] = defaultdict(set)  # real names, as keyboards allow
        self._students: dict[str, list[Student]] = defaultdict(list)
        self._names: dict[str, str] = {}
        self._persons: dict[Student, str] = {}
        for lab, line in ((each, it) for each, lines in gradebooks.items() for it in lines):
            self._lines[line.person][lab] = self._by_id[line.platform, line.id] = line
            self._names[line.person] = line.name
            self._typed[comparable(line.id)].add(line.person)
            self._unaccented[_unaccented(line.name)].add(line.person)
            for login in (*map(comparable, line.logins), _words(line.name)):
                self._by_login[login].add(line.person)

        self._on_files = list(dict.fromkeys(students))
        owners = {comparable(name): self._add(known_as) for name, known_as in accounts.items()}
        for username, person in owners.items():
            self._typed[username].add(person)
        for student, username in _repositories(self._on_files, owners).items():
            self._persons[student] = owners[username]
        self._exact: dict[str, set[str]] = defaultdict(set)  # a file's own name goes first
        for student in reversed(self._on_files):
            self._students[person := self.person(student)].insert(0, student)
            for name in filter(None, (student.name, student.id)):
                (self._typed if student.id else self._exact)[comparable(name)].add(person)
            if student.platform == "Moodle":
                self._typed[_words(bare_name(student))].add(person)
                self._unaccented[_unaccented(bare_name(student))].add(person)
        self._unaccented.pop("", None)

    def _add(self, typed: str) -> str:
        """The person whom another list names so. One whom nobody knows is added."""
        found = self._fitting(typed, {})
        if len(found) == 1:
            return min(found)
        person = self._persons[Student(typed)] = Student(typed).key
        self._students[person].append(Student(typed))
        self._typed[comparable(typed)].add(person)
        self._names[person] = typed
        return person

    def add_groups(self, groups: Collection[str], members: Collection[str]) -> None:
        """Lets their names be typed. A file that is named after a group is no one student's."""
        known = {self[it] if it in self else self._add(it) for it in members}
        strays = [it for it in self._on_files if self.person(it) not in known]
        strays = [it for it in strays if self.person(it) not in self._names]
        by_slug = {_slug(name): name for name in groups}
        for student, slug in _repositories(strays, by_slug).items():
            person = self._persons[student] = group_key(by_slug[slug])
            self._names[person] = by_slug[slug]
            self._exact[comparable(student.name)] = {person}
        for name in groups:
            self._typed[comparable(name)].add(group_key(name))

    def person(self, student: Student) -> str:
        if student not in self._persons:
            found = self.matches(student)
            self._persons[student] = min(found) if len(found) == 1 else student.key
        return self._persons[student]

    def matches(self, student: Student) -> set[str]:
        """Those in the gradebooks whom the name on a file fits."""
        if student.id or not self._by_login:
            line = self._by_id.get((student.platform, student.id))
            is_theirs = line and (line.platform != "Moodle" or _is_same(student, line))
            return {line.person} if line and is_theirs else set()
        bare = without_lab_name(student.name)
        names = filter(None, (comparable(student.name), comparable(bare), _words(bare)))
        return next(filter(None, map(self._by_login.get, names)), set())

    def _fitting(self, typed: str, exact: Mapping[str, set[str]]) -> set[str]:
        names = {comparable(typed), _words(typed)} - {""}
        found = (known.get(it, ()) for known in (self._typed, self._by_login) for it in names)
        persons = exact.get(comparable(typed)) or set().union(*found)
        return persons or self._unaccented.get(_unaccented(typed), set())

    def __contains__(self, typed: str) -> bool:
        return bool(self._fitting(typed, self._exact))

    def __getitem__(self, typed: str) -> str:
        """The person with this name, login or id."""
        if not (found := self._fitting(typed, self._exact)):
            names = {*(it.name for it in self._on_files), *self._names.values()}
            advice = (
                "" if self.has_gradebook else " For one who handed in nothing, add --gradebook."
            )
            raise InputError(no_such("student", typed, names) + advice)
        if len(found) > 1:
            each = ("a group" if is_group(it) else self.student(it, None) for it in sorted(found))
            choices = short_list(it if isinstance(it, str) else it.id or it.name for it in each)
            raise InputError(f"{typed!r} fits several: {choices}. Give a login or an id.")
        return min(found)

    def name(self, student: Student) -> str:
        """The real name, or failing that the one on the file."""
        known = self._names.get(self.person(student))
        return known or (bare_name(student) if student.platform == "Moodle" else student.name)

    def line(self, person: str, lab: str | None) -> Listed | None:
        """Their line in the gradebook that was given for this lab."""
        return self._lines.get(person, {}).get(lab or "")

    def platform(self, lab: str) -> str | None:
        """That of the lab's gradebook, if one was given."""
        return next((line.platform for line in self._gradebooks.get(lab, ())), None)

    def listed(self) -> dict[str, Listed]:
        """Everyone in the gradebooks, with their latest line."""
        return {person: [*lines.values()][-1] for person, lines in self._lines.items()}

    def student(self, person: str, lab: str | None) -> Student:
        """Whom to put on a row for which no file gives the name."""
        line = self.line(person, lab)
        if line and line.platform == "Moodle":
            return next((it for it in self._students[person] if it.id == line.id), line.student)
        if own := self._students[person]:
            return own[0]
        return [*self._lines[person].values()][-1].student


def group_key(name: str) -> str:
    return _GROUP + " ".join(comparable(unicodedata.normalize("NFKC", name)).rstrip(".").split())


def is_group(person: str) -> bool:
    return person.startswith(_GROUP)


def bare_name(student: Student) -> str:
    """The name on a file, without the platform's id."""
    return student.name.removesuffix(f"_{student.id}")


def _words(name: str) -> str:
    """What `Last, First` and `first_last` have in common. Empty for a login or an id."""
    words = re.findall(r"[^\s,_]+", comparable(name))
    return " ".join(sorted(words)) if not any(map(str.isdigit, name)) else ""


def _unaccented(name: str) -> str:
    """Its `_words`, without accents or apostrophes."""
    return _words(re.sub(r"[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", name)))


def _slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", comparable(name)).strip("-")


def _repositories(students: Sequence[Student], owners: Collection[str]) -> dict[Student, str]:
    """The owner in each name like `ASSIGNMENT-OWNER`, as GitHub Classroom gives them.

    Both parts may hold hyphens, so the assignment is the beginning that leaves an owner in the
    most names. Otherwise `lab-1-jo-ann` would pass for ann's, if jo-ann is not among the owners.
    """
    by_slug = {_slug(owner): owner for owner in owners}
    splits: dict[Student, dict[str, str]] = {}
    for student in students if owners else ():
        parts = _slug(bare_name(student)).split("-")
        splits[student] = {"-".join(parts[:at]): "-".join(parts[at:]) for at in range(len(parts))}
    uses = Counter(it for each in splits.values() for it in each if it and each[it] in by_slug)
    found = {}
    for student, each in splits.items():
        start = max(each, key=lambda it: (not it and each[it] in by_slug, uses[it]))
        if each[start] in by_slug and student.platform != "Canvas":
            found[student] = by_slug[each[start]]
    return found


def _is_same(student: Student, line: Listed) -> bool:
    """Whether the names agree. A Moodle group's id may be some participant's too."""
    words = re.findall(r"[^\W\d_]+", comparable(student.name))
    # The folder's name has lost its punctuation, and may show more names than the worksheet.
    letters = re.sub(r"[\W\d_]", "", comparable(line.name))
    if len(words) == 1:  # the group Red is not Fred Jones
        return words == [letters]
    return 2 * sum(len(word) for word in words if word in letters) > sum(map(len, words))
