"""A module for each format, named after it with _ for -. Each has:

MARKS     patterns; a folder in which one matches is what `--source FORMAT=DIR` takes
LEFT_OUT  the fields whose text sesfs need not show, as patterns for fields.py, each with a reason
said()    the lines said in each file or folder that holds sessions, as raw.py counts them
decode()  optional: the JSON value or text in a binary file or column, or None
pieces()  optional: the parts of a text that sesfs shows apart, or None
"""

import importlib
import pkgutil
from types import ModuleType


def modules(only: list[str] | None = None) -> dict[str, ModuleType]:
    names = only or [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)]
    return {n: importlib.import_module(f"{__name__}.{n.replace('-', '_')}") for n in names}
