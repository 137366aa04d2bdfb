"""Which of the user's files a module can run, found by reading its imports."""

import ast
import importlib
import importlib.util
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import NamedTuple

from neuroevo.installed import is_library
from neuroevo.settings.yaml_file import read_bytes

MAX_SOURCE_BYTES = 16 * 1024 * 1024
ANY_NEIGHBOUR = "*"
_RUN_CODE = ("import_module", "__import__", "spec_from_file_location", "run_path", "run_module", "exec")


class Source(NamedTuple):
    path: str
    text: bytes


@dataclass
class Sources:
    """A module with all of the user's modules that it imports, at its top or inside a function."""

    files: dict[str, Source] = field(default_factory=dict)
    """By module name."""
    libraries: set[str] = field(default_factory=set)
    missing: set[str] = field(default_factory=set)
    """The other top-level names that those import."""


def read_source(path: str) -> Source:
    return Source(path, read_bytes(Path(path), MAX_SOURCE_BYTES))


def find_sources(root: str, file: str | None, home: Path) -> Sources:
    """From a file, or else from the module called `root`. Modules in `home` come before others of the user's."""
    importlib.invalidate_caches()
    found, seen = Sources(), {"__main__", root} if file else {"__main__"}
    if file:
        found.files[root] = read_source(file)
    waiting = list(_imports(found.files[root].text, "")) if file else [root]
    while waiting:
        name = waiting.pop()
        if name in seen:
            continue
        seen.add(name)
        if name == ANY_NEIGHBOUR:
            waiting += sorted(path.stem for path in home.glob("*.py") if path.stem.isidentifier())
            continue
        spec, package = _find(name, home), name.partition(".")[0]
        if package in found.libraries or is_library(name, (spec and spec.origin) or "?"):
            found.libraries.add(package)
        elif spec and spec.origin and spec.origin.endswith(".py"):
            found.files[name] = read_source(str(Path(spec.origin).resolve()))
            waiting += _imports(found.files[name].text, spec.parent or "")
        elif not spec and name == package:
            found.missing.add(name)
        waiting += [name.rpartition(".")[0]] if "." in name else []
    return found


def _find(name: str, home: Path) -> ModuleSpec | None:
    """Without importing anything, which `importlib.util.find_spec` would do for a parent."""
    package, *parts = name.split(".")
    spec = next(filter(None, (finder.find_spec(package, None) for finder in sys.meta_path)), None)
    if not is_library(package, (spec and spec.origin) or "?"):
        beside = PathFinder.find_spec(package, [str(home)])
        spec = beside if beside and (beside.origin or not spec) else spec
    for part in parts:
        folders = list(spec.submodule_search_locations or ()) if spec else []
        spec = PathFinder.find_spec(part, folders)
    return spec and importlib.util.spec_from_file_location(name, spec.origin) if spec and spec.origin else spec


@lru_cache(maxsize=1024)
def _imports(text: bytes, package: str) -> tuple[str, ...]:
    with suppress(SyntaxError, ValueError):  # Running it will report that.
        return tuple(name for node in ast.walk(ast.parse(text)) for name in _names_in(node, package) if name)
    return ()


def _names_in(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        with suppress(ImportError):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names if alias.name != "*"))
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        if entry_point := re.fullmatch(r"([A-Za-z_][\w.]*):[A-Za-z_]\w*", node.value):
            yield entry_point[1]
    elif isinstance(node, ast.Call) and getattr(node.func, "attr", getattr(node.func, "id", "")) in _RUN_CODE:
        named = node.args[0].value if len(node.args) == 1 and isinstance(node.args[0], ast.Constant) else None
        yield named if isinstance(named, str) and named.isidentifier() else ANY_NEIGHBOUR
