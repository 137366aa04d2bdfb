"""A game's machine code, kept on disk under a digest of what it was made from."""

import base64
import hashlib
import json
import logging
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import llvmlite
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock

from neuroevo.compiler.digest import digest_of
from neuroevo.compiler.machine_code import Loaded, assemble, processor
from neuroevo.compiler.port import Obstacle, Refused, Rules, Severity

log = logging.getLogger(__name__)

KEPT_VERSIONS = 64
"""How many programs of one game stay on disk. Each set of parameters has its own."""

_loaded: dict[bytes, Loaded] = {}


@dataclass(frozen=True, eq=False)
class Program:
    code: bytes
    """An object file with the functions `start` and `resume` of runtime.ll."""
    obstacles: list[Obstacle]
    assigned: list[str]
    """The names of globals and attributes that an episode always sets before it reads them."""

    def loaded(self) -> Loaded:
        if self.code not in _loaded:
            with global_compiler_lock:  # LLVM is shared with numba.
                _loaded.setdefault(self.code, Loaded(self.code))
        return _loaded[self.code]


def key_of(rules: Rules, ignored: list[str]) -> str:
    """Returns a digest of all that a game's program depends on, apart from some globals and attributes."""
    settings = [value for name, value in vars(rules).items() if name != "scenario"]
    return digest_of(rules.scenario, ignored, _compiler_stamp(), *settings)


@cache
def _compiler_stamp() -> str:
    sources = sorted(file for file in Path(__file__).parent.rglob("*") if file.suffix in (".py", ".ll"))
    versions = repr((sys.version, np.__version__, llvmlite.__version__, processor()))
    return hashlib.sha256(versions.encode() + b"".join(file.read_bytes() for file in sources)).hexdigest()


def program_of(rules: Rules) -> Program:
    """Returns a game's program, from the disk if it is there. Raises Refused if it cannot be compiled."""
    file = _cache_file(rules)
    stored = _read(file) if file else None
    if stored:
        return stored
    from neuroevo.compiler.translator import translate

    log.info("Compiling %s", type(rules.scenario).__name__)
    with global_compiler_lock:
        module = translate(rules)
        try:
            program = Program(assemble(module.text), module.obstacles, module.assigned)
        except RuntimeError as error:
            text = f"LLVM refuses what the compiler made of it: {str(error).splitlines()[0]}"
            raise Refused([Obstacle(Severity.REFUSED, "", 0, text)]) from error
    if file:
        with suppress(OSError):  # A full disk costs only the next process's time.
            _write(file, program)
    return program


def _cache_file(rules: Rules) -> Path | None:
    """Returns where a program belongs: in the folder in which numba would keep a kernel from the game's file."""
    cls = type(rules.scenario)
    try:
        folder = FunctionCache(cls.play).cache_path
    except (RuntimeError, AttributeError, TypeError):  # There is no source file, or no writable folder.
        return None
    return Path(folder, f"{cls.__name__}.play.{key_of(rules, [])[:32]}.code")


def _read(file: Path) -> Program | None:
    """Returns a stored program, or None if it is missing or damaged."""
    try:
        checksum, _, text = file.read_bytes().partition(b"\n")
    except OSError:
        return None
    if checksum.decode(errors="replace") != hashlib.sha256(text).hexdigest():
        return None
    data = json.loads(text)
    obstacles = [Obstacle(Severity[severity], *rest) for severity, *rest in data["obstacles"]]
    return Program(base64.b64decode(data["code"]), obstacles, data["assigned"])


def _write(file: Path, program: Program) -> None:
    obstacles = [[severity.name, *rest] for severity, *rest in program.obstacles]
    data = {"code": base64.b64encode(program.code).decode(), "obstacles": obstacles, "assigned": program.assigned}
    text = json.dumps(data).encode()
    file.parent.mkdir(parents=True, exist_ok=True)
    unfinished = file.with_suffix(f".{os.getpid()}")
    unfinished.write_bytes(hashlib.sha256(text).hexdigest().encode() + b"\n" + text)
    unfinished.replace(file)

    game = file.name.partition(".")[0]
    versions = sorted(file.parent.glob(f"{game}.play.*.code"), key=lambda version: version.stat().st_mtime)
    for old in versions[:-KEPT_VERSIONS]:
        old.unlink()
