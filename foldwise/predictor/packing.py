"""Pickles a user's estimator so that it loads without the notebook or file that defines it."""

import dis
import io
import sys
import threading
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

# cloudpickle keeps one list, for the whole process, of the modules that it copies.
_COPYING = threading.RLock()
_owners = cache(metadata.packages_distributions)


@dataclass(frozen=True)
class Packed:
    """A pickle, and the installed packages that it needs."""

    pickled: bytes
    packages: frozenset[str]


def pack(value: Any) -> Packed:
    """Installed packages are referred to by name. The user's own code is copied in."""
    file = io.BytesIO()
    pickler = _Pickler(file)
    with _COPYING:
        try:
            pickler.dump(value)
        finally:
            for module in pickler.copied:
                cloudpickle.unregister_pickle_by_value(module)
    return Packed(file.getvalue(), frozenset(pickler.packages))


def _packages_of(name: str) -> list[str]:
    """The installed packages that a top-level module comes from."""
    packages = _owners().get(name, [])
    file = getattr(sys.modules.get(name), "__file__", None)
    if file is None:
        return list(packages)
    # An editable install lies elsewhere, and changes without a new version.
    return [
        package
        for package in packages
        if Path(file).is_relative_to(str(metadata.distribution(package).locate_file("")))
    ]


def _imports_of(code: CodeType) -> set[str]:
    """The modules that a function imports as it runs."""
    names = {step.argval for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME"}
    inner = [_imports_of(part) for part in code.co_consts if isinstance(part, CodeType)]
    return names.union(*inner)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.packages: set[str] = set()
        self.copied: list[ModuleType] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            self._meet(value.__name__)
        elif isinstance(value, type | FunctionType):
            is_copied = self._meet(value.__module__ or "__main__")
            if is_copied and isinstance(value, FunctionType):
                for name in _imports_of(value.__code__):
                    self.packages.update(_packages_of(name.partition(".")[0]))
        return super().reducer_override(value)

    def _meet(self, module: str) -> bool:
        """Notes the module's package, or has the module copied. Returns whether it is copied."""
        name = module.partition(".")[0]
        if name in sys.stdlib_module_names:
            return False
        if packages := _packages_of(name):
            self.packages.update(packages)
            return False
        if name in sys.modules and name not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            self.copied.append(sys.modules[name])
        return True
