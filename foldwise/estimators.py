"""Finds the code that a model of storage format 1 carries.

Those models pickle their classes as `foldwise.estimators.*` and hold a copy of that package, which
their loader puts on `sys.path`. An installed foldwise would hide the copy, so this module stands in
for it. Every format-1 model holds the same code.
"""

import sys
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

_copies = [Path(entry, "foldwise", "estimators") for entry in sys.path]
__path__ = [str(copy) for copy in _copies if (copy / "cells.py").is_file()][:1]
if not __path__:
    raise ImportError("foldwise.estimators is part of a model. Load the model through MLflow.")

# All at once, since the model's folder may be gone by the time that another model needs more.
for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
