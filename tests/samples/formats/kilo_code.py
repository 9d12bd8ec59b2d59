from pathlib import Path

from raw import Reading

from .cline import tasks

MARKS = ["tasks"]

LEFT_OUT: dict[str, str] = {"kilo.db:*": "the database of Kilo CLI, which is another format"}


def said(root: Path) -> Reading:
    return tasks(root)
