"""The lists of conversations in a web service's data export, zipped or not."""

import contextlib
import io
import json
import zipfile
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from scratch import Json, load

LISTS = "conversations*.json"
MARKS = [LISTS, "*.zip"]


def lists(root: Path) -> Iterator[tuple[Path, Json]]:
    for path in root.glob(LISTS):
        yield path, load(path)
    for path in root.glob("*.zip"):
        members = decode(path.read_bytes())
        yield from ((path / name, members[name]) for name in members if fnmatch(name, LISTS))


def decode(data: bytes) -> Json:
    """A JSON file's value, or those of a zip's JSON files by name."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = [name for name in archive.namelist() if name.endswith(".json")]
            return {name: json.loads(archive.read(name)) for name in names}
    with contextlib.suppress(ValueError):
        return json.loads(data)
    return None
