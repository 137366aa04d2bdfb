"""Compiled kernels kept on disk.

numba's own cache watches only the file that defines a function. It would keep stale copies of the kernels that
were inlined into it, and of the constants that were frozen into it.
"""

import glob
import hashlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from llvmlite.binding import address_of_symbol
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

PACKAGE = Path(__file__).parents[1]
SHARED = ("numerics", "networks", "engine", "scenarios/contract.py")
"""The sources that any kernel may inline. Beside these, a kernel of ours uses only its own folder."""
LONGEST_WAIT_SECONDS = 60
_DIGEST_LENGTH = 16


@cache
def source_stamp(*places: Path) -> str:
    """Returns a digest of files and folders that hold compiled code, or constants that may end up in it."""
    files = []
    for place in places:
        if place.is_dir():
            files += sorted(place.glob("*.py"))
        else:
            files.append(place)
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class KernelCache(FunctionCache):
    """numba's cache of one function, made stale by a change to anything that the function may have inlined.

    Each version of the function has files of its own. In numba's one index, two processes that compile different
    versions at once could claim the same file.
    """

    def __init__(self, function: Callable[..., Any], user_fingerprint: str) -> None:
        """`user_fingerprint` identifies a user's function, and is empty for one of ours."""
        super().__init__(function)
        self._user_fingerprint = user_fingerprint
        sources = [PACKAGE / name for name in SHARED]
        if not user_fingerprint:
            sources.append(Path(function.__code__.co_filename).parent)
        self._stamp = source_stamp(*sources)[:_DIGEST_LENGTH]

    def _version_name(self, signature: Any, codegen: Any) -> str:
        """Returns how the files of one version begin."""
        # The signature goes in as text, since its types would import users' modules when the index is read.
        key = repr((str(signature), codegen.magic_tuple(), self._user_fingerprint))
        return f"{self._impl.filename_base}.{hashlib.sha256(key.encode()).hexdigest()[:_DIGEST_LENGTH]}"

    def _files(self, name: str) -> Any:
        return IndexDataCacheFile(self.cache_path, f"{name}.{self._stamp}", self._stamp)

    def is_empty(self) -> bool:
        """Whether no version of the function has been compiled from today's sources."""
        return not any(Path(self.cache_path).glob(f"{glob.escape(self._impl.filename_base)}.*.{self._stamp}.nbi"))

    def holds(self, signature: Any, context: Any) -> bool:
        return Path(self.cache_path, f"{self._version_name(signature, context.codegen())}.{self._stamp}.nbi").exists()

    @contextmanager
    def claimed(self, signature: Any, context: Any) -> Iterator[None]:
        """Makes other processes wait for this version, instead of compiling it too."""
        from filelock import FileLock

        name = self._version_name(signature, context.codegen())
        with ExitStack() as held:
            with suppress(OSError, NotImplementedError):  # Without the lock, or on its timeout, both compile.
                held.enter_context(FileLock(Path(self.cache_path, f"{name}.lock"), timeout=LONGEST_WAIT_SECONDS))
            yield

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self._version_name(signature, context.codegen())
        files = self._files(name)
        try:
            stored = files.load(name)
            if stored is None:
                return None
            symbols, code = stored
            _provide(symbols, context)
            return self._impl.rebuild(context, code)
        except Exception:  # Unpickling a damaged file raises almost anything. It is compiled again.
            with suppress(OSError):
                files.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not self._impl.check_cachable(result):
            return
        name = self._version_name(signature, result.codegen)
        with suppress(OSError):  # A full disk costs only the next process's time.
            self._impl.locator.ensure_cache_path()
            for stale in Path(self.cache_path).glob(f"{glob.escape(name)}.*.nb[ic]"):
                stale.unlink(missing_ok=True)
            self._files(name).save(name, (_outside_symbols(result.library), self._impl.reduce(result)))


def _outside_symbols(library: Any) -> list[str]:
    """Returns the names of the functions and variables that compiled code uses and does not define."""
    module = library._final_module
    names = [one.name for one in (*module.functions, *module.global_variables) if one.is_declaration]
    return [name for name in names if not name.startswith("llvm.")]


def _provide(symbols: list[str], context: Any) -> None:
    """Loads as little of numba as defines these symbols. All of it, with scipy, takes longer than a short command."""
    if not all(map(address_of_symbol, symbols)):
        rtsys.initialize(context)
    if not all(map(address_of_symbol, symbols)):
        context.refresh()
