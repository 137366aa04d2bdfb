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
"""The user's code, by its place: the file or module that was named. The one that imported last comes last."""
_added_folders: dict[str, list[str]] = {}
"""The folders that each place has put on `sys.path`."""


class _Loader(SourceFileLoader):
    """Runs a module from the text that was read earlier, and sends the module's own imports through its `UserCode`."""

    def __init__(self, name: str, source: Source, code: "UserCode") -> None:
        super().__init__(name, source.path)
        self._source = source
        self._code = code

    def get_code(self, _name: str) -> CodeType:
        linecache.checkcache(self.path)
        return compile(self._source.text, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        namespace = vars(module)
        namespace["__builtins__"] = vars(builtins) | {"__import__": self._code.importing}
        namespace["__source__"] = self._source
        super().exec_module(module)


class UserCode:
    """A user's file or module, with those of the user's modules that it imports.

    `place` is the file or module that was named, and `root` is its name in `sys.modules`. `edited` says that a file
    has changed since the place was last loaded.
    """

    def __init__(self, place: str, root: str, sources: Sources, edited: bool = False) -> None:
        self.place = place
        self.root = root
        self.sources = sources
        self._packages = {name.partition(".")[0] for name in sources.files} | sources.missing
        # Parents count too, because even a package without a file of its own holds on to its modules.
        self._names = {name for module in sources.files for name in _with_parents(module)}

        # What the user's own program has imported is shared with it, since it may have set something there.
        present = self._present()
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
        """Takes the place of `__import__` inside the user's modules."""
        if not level and name.partition(".")[0] not in self._packages:
            return builtins.__import__(name, globals, locals, fromlist, level)
        with self._in_place():
            return builtins.__import__(name, globals, locals, fromlist, level)

    def find_spec(self, name: str, _path: Any = None, _target: Any = None) -> ModuleSpec | None:
        """Makes this object a finder for `sys.meta_path`."""
        source = self.sources.files.get(name)
        if source is None:
            return None
        return importlib.util.spec_from_file_location(name, source.path, loader=_Loader(name, source, self))

    @contextmanager
    def _in_place(self) -> Iterator[None]:
        """Makes Python's imports see this code's own modules and folders, and records what the block adds to them."""
        with _lock:
            is_in_place_already = self in sys.meta_path
            if is_in_place_already:
                yield
                return

            _use_folders_of(self.place)
            self._install_modules()
            _loaded.pop(self.place, None)  # So that it moves to the end.
            _loaded[self.place] = self
            folders_before = set(sys.path)
            sys.meta_path.insert(0, self)
            try:
                yield
            finally:
                sys.meta_path.remove(self)
                new_folders = [folder for folder in sys.path if folder not in folders_before]
                _added_folders.setdefault(self.place, []).extend(new_folders)
                self._modules = self._present()

    def _install_modules(self) -> None:
        """Puts this code's modules in `sys.modules`, and takes out those of other code that have the same names."""
        for name in self._names - self._modules.keys():
            sys.modules.pop(name, None)
        for name in self.sources.missing:
            if hasattr(sys.modules.get(name), "__source__"):
                del sys.modules[name]
        sys.modules.update(self._modules)


def _with_parents(name: str) -> list[str]:
    """Returns a, a.b and a.b.c for the module a.b.c."""
    parts = name.split(".")
    return [".".join(parts[:count]) for count in range(1, len(parts) + 1)]


def _was_run_from(module: ModuleType, source: Source) -> bool:
    """Whether a module was run from this text.

    A module that Python itself imported has no record of its text. It is taken to match, and gets such a record,
    if it came from the same file and that file is no newer than its bytecode.
    """
    if "__source__" not in vars(module):
        file = Path(getattr(module, "__file__", None) or "")
        bytecode = Path(getattr(module, "__cached__", None) or "?")
        edited_since = bytecode.exists() and file.exists() and bytecode.stat().st_mtime < file.stat().st_mtime
        if edited_since or str(file.resolve()) != source.path:
            return False
        vars(module)["__source__"] = source
    return bool(vars(module)["__source__"] == source)


def _use_folders_of(place: str) -> None:
    """Puts this place's folders on `sys.path`, and takes off those that other places added."""
    own = _added_folders.get(place, [])
    others = {folder for folders in _added_folders.values() for folder in folders if folder not in own}
    kept = [folder for folder in sys.path if folder not in others]
    absent = [folder for folder in own if folder not in sys.path]
    sys.path[:] = kept + absent


def make_importable(place: str, folder: Path) -> None:
    """Puts a folder on `sys.path` for a place, as Python does for a script, but after the installed libraries."""
    with _lock:
        _use_folders_of(place)
        entry = str(folder.resolve())
        if entry not in sys.path:
            sys.path.append(entry)
            _added_folders.setdefault(place, []).append(entry)


def user_code(place: str, plain_name: bool = False) -> UserCode:
    """Reads and runs the present text of a file or module, and of the user's modules that it imports.

    A file gets a module name of its own, unless it must keep the plain one by which other code imports it.
    """
    with _lock:
        file = place if place.endswith(".py") else None
        if file:
            digest = hashlib.sha256(file.encode() + read_source(file).text).hexdigest()
            root = Path(file).stem if plain_name else f"user_code_{digest[:16]}"
            home = Path(file).parent
            make_importable(place, home)
        else:
            root = place
            folders = _added_folders.get(place)
            home = Path(folders[-1]) if folders else Path()

        _use_folders_of(place)
        code = adopt(place, root, find_sources(root, file, home))
        if code.sources.missing:
            # Running it may have extended `sys.path`, so that more of its imports can be found now.
            sources = find_sources(root, file, home)
            if sources != code.sources:
                code = adopt(place, root, sources)
        return code


def adopt(place: str, root: str, sources: Sources) -> UserCode:
    """Runs the given sources as the code of a place. If it has these sources already, its modules are reused."""
    known = _loaded.get(place)
    if known is None:
        code = UserCode(place, root, sources)
    elif known.sources == sources:
        code = known
    else:
        earlier = known.sources.files
        edited = any(name in earlier and earlier[name] != source for name, source in sources.files.items())
        code = UserCode(place, root, sources, edited)
    code.module()
    return code


def needed_by(pickled: bytes) -> list[tuple[str, str, Sources]]:
    """Returns what another process must `adopt` to load a pickle, so that it needs no shared file system."""
    with _lock:
        named = [code for code in _loaded.values() if any(name.encode() in pickled for name in code.sources.files)]
        return [(code.place, code.root, code.sources) for code in named]
