"""Running users' modules from the text that was read, so that what is recorded is what ran.

Python keeps one module per name, for good. But a file may be edited between two calls, and two games may each have
a rules.py. So each piece of the user's code keeps its own modules, and puts them in place whenever it imports.
"""

import builtins
import hashlib
import importlib
import importlib.util
import linecache
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from neuroevo.settings.sources import Source, Sources, find_sources, read_source

_lock = threading.RLock()
_loaded: dict[str, "UserCode"] = {}
"""By the file or module that was named. The one that imported last comes last."""
_added_folders: dict[str, list[str]] = {}
"""What each has put on `sys.path`."""


class _Loader(SourceFileLoader):
    def __init__(self, name: str, source: Source, code: "UserCode") -> None:
        super().__init__(name, source.path)
        self._source, self._code = source, code

    def get_code(self, _name: str) -> CodeType:
        linecache.checkcache(self.path)
        return compile(self._source.text, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(__builtins__=vars(builtins) | {"__import__": self._code.importing}, __source__=self._source)
        super().exec_module(module)


class UserCode:
    def __init__(self, place: str, root: str, sources: Sources, edited: bool = False) -> None:
        self.place, self.root, self.sources = place, root, sources
        self._packages = {name.partition(".")[0] for name in sources.files} | sources.missing
        # A package without a file of its own still holds on to its modules.
        self._names = {name.rsplit(".", up)[0] for name in sources.files for up in range(name.count(".") + 1)}
        present = self._present()
        # What the user's own program has imported is shared with it, since it may have set something there.
        is_current = all(
            _was_run_from(module, sources.files[name]) for name, module in present.items() if name in sources.files
        )
        self._modules = present if is_current and not edited else {}

    def _present(self) -> dict[str, ModuleType]:
        return {name: sys.modules[name] for name in self._names if name in sys.modules}

    def module(self) -> ModuleType:
        with self._in_place():
            return importlib.import_module(self.root)

    def importing(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        if not level and name.partition(".")[0] not in self._packages:
            return builtins.__import__(name, globals, locals, fromlist, level)
        with self._in_place():
            return builtins.__import__(name, globals, locals, fromlist, level)

    def find_spec(self, name: str, _path: Any = None, _target: Any = None) -> ModuleSpec | None:
        source = self.sources.files.get(name)
        return source and importlib.util.spec_from_file_location(name, source.path, loader=_Loader(name, source, self))

    @contextmanager
    def _in_place(self) -> Iterator[None]:
        with _lock:
            if self in sys.meta_path:
                yield
                return
            _use_folders_of(self.place)
            for name in self._names - self._modules.keys():
                sys.modules.pop(name, None)
            for name in self.sources.missing:
                if hasattr(sys.modules.get(name), "__source__"):
                    del sys.modules[name]
            sys.modules.update(self._modules)
            _loaded.pop(self.place, None)
            _loaded[self.place], folders = self, set(sys.path)
            sys.meta_path.insert(0, self)
            try:
                yield
            finally:
                sys.meta_path.remove(self)
                _added_folders.setdefault(self.place, []).extend(one for one in sys.path if one not in folders)
                self._modules = self._present()


def _was_run_from(module: ModuleType, source: Source) -> bool:
    if "__source__" not in vars(module):
        file, cached = Path(getattr(module, "__file__", None) or ""), Path(getattr(module, "__cached__", None) or "?")
        edited_since = cached.exists() and file.exists() and cached.stat().st_mtime < file.stat().st_mtime
        if edited_since or str(file.resolve()) != source.path:
            return False
        vars(module)["__source__"] = source
    return bool(vars(module)["__source__"] == source)


def _use_folders_of(place: str) -> None:
    own = _added_folders.get(place, [])
    others = {folder for folders in _added_folders.values() for folder in folders if folder not in own}
    sys.path[:] = [folder for folder in sys.path if folder not in others] + [one for one in own if one not in sys.path]


def make_importable(place: str, folder: Path) -> None:
    """As for a script, though after the installed libraries."""
    with _lock:
        _use_folders_of(place)
        if str(folder.resolve()) not in sys.path:
            sys.path.append(str(folder.resolve()))
            _added_folders.setdefault(place, []).append(sys.path[-1])


def user_code(place: str, plain_name: bool = False) -> UserCode:
    """The present text of a file or module, and of all that it imports of the user's. This runs it.

    A file gets a module name of its own, unless it must keep the plain one by which other code imports it.
    """
    with _lock:
        root, file = place, place if place.endswith(".py") else None
        if file:
            digest = hashlib.sha256(file.encode() + read_source(file).text).hexdigest()
            root = Path(file).stem if plain_name else f"user_code_{digest[:16]}"
            make_importable(place, Path(file).parent)
        home = Path(file).parent if file else Path((_added_folders.get(place) or ["."])[-1])
        _use_folders_of(place)
        code = adopt(place, root, find_sources(root, file, home))
        # Running it may have extended `sys.path`, and so have brought more of its imports into view.
        if code.sources.missing and (more := find_sources(root, file, home)) != code.sources:
            code = adopt(place, root, more)
        return code


def adopt(place: str, root: str, sources: Sources) -> UserCode:
    known = _loaded.get(place)
    edited = known is not None and any(sources.files.get(name, one) != one for name, one in known.sources.files.items())
    code = known if known and known.sources == sources else UserCode(place, root, sources, edited)
    code.module()
    return code


def needed_by(pickled: bytes) -> list[tuple[str, str, Sources]]:
    """What another process must `adopt` to load a pickle, so that it needs no shared file system."""
    with _lock:
        named = [code for code in _loaded.values() if any(name.encode() in pickled for name in code.sources.files)]
        return [(code.place, code.root, code.sources) for code in named]
