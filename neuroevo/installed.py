"""Telling libraries, which a version identifies, from users' code, which only its text does."""

import site
import sys
import sysconfig
from functools import cache
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

OURS = ("neuroevo", "neat", "numpy", "numba", "llvmlite")
"""The packages whose versions are recorded with every run."""


@cache
def _distributions() -> dict[str, list[str]]:
    return dict(packages_distributions())


@cache
def _library_folders() -> tuple[Path, ...]:
    folders = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    return tuple(Path(folder).resolve() for folder in folders)


def versions_of(package: str) -> dict[str, str]:
    """Returns the version of each distribution that provides a top-level package."""
    return {name: distribution(name).version for name in _distributions().get(package, [])}


@cache
def _from_an_index(package: str) -> bool:
    """Whether a package came from a package index.

    One that was installed from a folder or a repository can change under the same version.
    """
    return not any(distribution(name).read_text("direct_url.json") for name in _distributions().get(package, []))


def is_library(module: str, file: str | None = None) -> bool:
    """Whether a module, which is imported already unless its file is given, is a library's."""
    package = module.partition(".")[0]
    if package in OURS or package in sys.stdlib_module_names:
        return True
    file = file or getattr(sys.modules.get(module), "__file__", None)
    if not file or package == "__main__":
        return False
    path = Path(file).resolve()
    installed = any(path.is_relative_to(folder) for folder in _library_folders())
    return installed and _from_an_index(package)
