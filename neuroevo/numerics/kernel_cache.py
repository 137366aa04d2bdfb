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
"""What any kernel may inline. Beside those, one of ours uses only its own folder."""


@cache
def source_stamp(*places: Path) -> str:
    """A digest of files that hold compiled code, or constants that may end up in it."""
    files = [file for place in places for file in (sorted(place.glob("*.py")) if place.is_dir() else [place])]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any], own: str) -> None:
        """`own` is the fingerprint of a user's function."""
        super().__init__(function)
        self._own, folder = own, [] if own else [Path(function.__code__.co_filename).parent]
        self._cache_file._source_stamp = source_stamp(*(PACKAGE / name for name in SHARED), *folder)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # The signature's text, since its types would import users' modules when the index is read.
        return str(signature), codegen.magic_tuple(), self._own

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
