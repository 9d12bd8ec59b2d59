from pathlib import Path

from raw import Reading

from .cline import tasks

MARKS = ["tasks"]

LEFT_OUT: dict[str, str] = {}


def said(root: Path) -> Reading:
    return tasks(root)
