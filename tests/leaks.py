"""Which answers can be read from the files that students get."""

import gzip
import io
import json
import lzma
import re
import zipfile
from collections import Counter
from functools import cache

XZ_START = re.escape(b"\xfd7zXZ\0")


def contents(data):
    """The bytes themselves, and all that is archived or compressed in them."""
    yield data
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for name in archive.namelist():
                yield from contents(archive.read(name))
    elif data.startswith(b"\x1f\x8b"):
        yield from contents(gzip.decompress(data))
    elif data.startswith(b'{\n "cells"'):
        yield "\n".join("".join(cell["source"]) for cell in json.loads(data)["cells"]).encode()
    else:
        for start in re.finditer(XZ_START, data):
            yield lzma.LZMADecompressor().decompress(memoryview(data)[start.start() :])


def given_away(course, folder):
    """The tasks for which most of the reference, a variant or a mistake stands in one file."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    found = [each for path in files for each in contents(path.read_bytes())]
    texts = [b"\n".join(re.findall(rb"[ -~]{8,}", each)).decode() for each in found]
    places = cache(lambda line: [at for at, text in enumerate(texts) if line in text])
    leaked = set()
    for name in course.chosen_tasks([], []):
        forms = [form for mistake in course.task(name).mistakes for form in mistake.rewrites]
        others = [course.answer(name, form) for form in [*forms, *course.task(name).variants]]
        for code in [shown := course.source(name).code, *others]:
            body = code.split("):\n", 1)[1]
            lines = [line.partition("#")[0].strip() for line in body.split("\n")]
            telling = [line for line in lines if len(line) >= 30]
            if code == shown:
                telling = telling or list(filter(None, lines))
            counts = Counter(at for line in telling for at in places(line))
            if any(2 * count > len(telling) for count in counts.values()):
                leaked.add(name)
    return leaked
