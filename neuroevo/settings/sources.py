"""Finds which of the user's files a module can run, by reading its imports."""

import ast
import importlib
import importlib.util
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import NamedTuple

from neuroevo.installed import is_library
from neuroevo.settings.yaml_file import read_bytes

MAX_SOURCE_BYTES = 16 * 1024 * 1024
ANY_NEIGHBOUR = "*"
"""Stands for an import whose name is only known at run time. Every module in the same folder then counts."""
_ENTRY_POINT = re.compile(r"(?P<module>[A-Za-z_][\w.]*):[A-Za-z_]\w*")
_RUN_CODE = ("import_module", "__import__", "spec_from_file_location", "run_path", "run_module", "exec")


class Source(NamedTuple):
    path: str
    text: bytes


@dataclass
class Sources:
    """A module with all of the user's modules that it imports, at its top or inside a function."""

    files: dict[str, Source] = field(default_factory=dict)
    """The user's files, by module name."""
    libraries: set[str] = field(default_factory=set)
    """The top-level names of the libraries that those files import."""
    missing: set[str] = field(default_factory=set)
    """The top-level names that those files import, and that were not found."""


def read_source(path: str) -> Source:
    return Source(path, read_bytes(Path(path), MAX_SOURCE_BYTES))


def find_sources(root: str, file: str | None, home: Path) -> Sources:
    """Follows the imports of a file or, without one, of the module called `root`.

    Modules in `home` come before the user's other modules of the same name.
    """
    importlib.invalidate_caches()
    found = Sources()
    seen = {"__main__"}
    if file:
        found.files[root] = read_source(file)
        seen.add(root)
        waiting = list(_imports(found.files[root].text, ""))
    else:
        waiting = [root]

    while waiting:
        name = waiting.pop()
        if name in seen:
            continue
        seen.add(name)
        if name == ANY_NEIGHBOUR:
            waiting += sorted(path.stem for path in home.glob("*.py") if path.stem.isidentifier())
            continue

        spec = _find(name, home)
        package = name.partition(".")[0]
        if package in found.libraries or is_library(name, _origin(spec)):
            found.libraries.add(package)
        elif spec and spec.origin and spec.origin.endswith(".py"):
            found.files[name] = read_source(str(Path(spec.origin).resolve()))
            waiting += _imports(found.files[name].text, spec.parent or "")
        elif not spec and name == package:
            found.missing.add(name)
        if "." in name:
            parent = name.rpartition(".")[0]
            waiting.append(parent)
    return found


def _origin(spec: ModuleSpec | None) -> str:
    """Returns a module's file for `is_library`, or "?" if it has none."""
    if spec and spec.origin:
        return spec.origin
    return "?"


def _find(name: str, home: Path) -> ModuleSpec | None:
    """Finds a module without importing anything. `importlib.util.find_spec` would import its parent package."""
    package, *parts = name.split(".")
    spec = _find_top_level(package, home)
    for part in parts:
        folders = list(spec.submodule_search_locations or ()) if spec else []
        spec = PathFinder.find_spec(part, folders)
    if spec and spec.origin:
        return importlib.util.spec_from_file_location(name, spec.origin)
    return spec


def _find_top_level(package: str, home: Path) -> ModuleSpec | None:
    """Finds a module as Python would, except that one in `home` wins over any other of the user's."""
    spec = None
    for finder in sys.meta_path:
        spec = finder.find_spec(package, None)
        if spec:
            break
    if is_library(package, _origin(spec)):
        return spec
    in_home = PathFinder.find_spec(package, [str(home)])
    # A folder without an __init__.py has no origin, and counts only if nothing else was found.
    if in_home and (in_home.origin or not spec):
        return in_home
    return spec


@lru_cache(maxsize=1024)
def _imports(text: bytes, package: str) -> tuple[str, ...]:
    """Returns the names of all the modules that a source file may import."""
    try:
        return tuple(name for node in ast.walk(ast.parse(text)) for name in _names_in(node, package) if name)
    except (SyntaxError, ValueError):
        return ()  # Running the file will report the mistake.


def _names_in(node: ast.AST, package: str) -> Iterator[str]:
    """Yields the modules that a piece of syntax names: an import, a `module:Object` text, or a call that runs code."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from _names_in_from_import(node, package)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        if entry_point := _ENTRY_POINT.fullmatch(node.value):
            yield entry_point["module"]
    elif isinstance(node, ast.Call) and _called_name(node) in _RUN_CODE:
        yield _module_run_by(node)


def _names_in_from_import(node: ast.ImportFrom, package: str) -> list[str]:
    """Returns `a` and `a.b` for `from a import b`, since `b` may be a module too."""
    try:
        base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
    except ImportError:
        return []
    return [base, *(f"{base}.{alias.name}" for alias in node.names if alias.name != "*")]


def _called_name(call: ast.Call) -> str:
    if isinstance(call.func, ast.Attribute):
        return call.func.attr
    if isinstance(call.func, ast.Name):
        return call.func.id
    return ""


def _module_run_by(call: ast.Call) -> str:
    """Returns the module that a call such as `import_module("rules")` spells out, or else ANY_NEIGHBOUR."""
    if len(call.args) == 1 and isinstance(call.args[0], ast.Constant):
        argument = call.args[0].value
        if isinstance(argument, str) and argument.isidentifier():
            return argument
    return ANY_NEIGHBOUR
