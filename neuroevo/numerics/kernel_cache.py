"""Compiled kernels kept on disk.

numba's own cache watches only the file that defines a function. It would keep stale copies of the kernels that
were inlined into it, and of the constants that were frozen into it.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache

PACKAGE = Path(__file__).parents[1]
SHARED = ("numerics", "networks", "engine", "scenarios/contract.py")
"""The sources that any kernel may inline. Beside these, a kernel of ours uses only its own folder."""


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
    """numba's cache of one function, made stale by a change to anything that the function may have inlined."""

    def __init__(self, function: Callable[..., Any], user_fingerprint: str) -> None:
        """`user_fingerprint` identifies a user's function, and is empty for one of ours."""
        super().__init__(function)
        self._user_fingerprint = user_fingerprint
        sources = [PACKAGE / name for name in SHARED]
        if not user_fingerprint:
            sources.append(Path(function.__code__.co_filename).parent)
        self._cache_file._source_stamp = source_stamp(*sources)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # The signature goes in as text, since its types would import users' modules when the index is read.
        return str(signature), codegen.magic_tuple(), self._user_fingerprint

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # Unpickling a damaged file raises almost anything. It is compiled again.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # A full disk costs only the next process's time.
            super().save_overload(signature, result)
