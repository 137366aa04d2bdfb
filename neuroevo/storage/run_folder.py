"""The folder of one run."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from neuroevo.errors import InputError
from neuroevo.storage.checkpoint import DamagedCheckpoint, read_checkpoint
from neuroevo.storage.files import UNFINISHED, json_text, refuse_newer, write_atomically
from neuroevo.storage.ledger import CHANGE_COLUMNS, HISTORY_COLUMNS, TIMING_COLUMNS, Ledger

log = logging.getLogger(__name__)

VERSION = 1
RUNS = Path("populations")
LOCK = ".lock"


class _RunLog(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk is reported once, by the checkpoint that fails."""


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.yaml"
        self.inputs = path / "inputs"
        self.history = Ledger(path / "history.csv", HISTORY_COLUMNS)
        self.timing = Ledger(path / "timing.csv", TIMING_COLUMNS)
        self.changes = Ledger(path / "changes.csv", CHANGE_COLUMNS)
        self.ledgers = (self.history, self.timing, self.changes)
        self._summary = path / "run.json"

    @classmethod
    def open(cls, run: str | Path) -> "RunFolder":
        """An existing run, by its path or by its name in populations/."""
        for folder in (cls(Path(run)), cls(RUNS / run)):
            if folder.config.is_file():
                folder.summary()
                return folder
        raise InputError(f"{run} is not a run folder: it has no config.yaml. Runs are kept in {RUNS}/NAME.")

    @property
    def name(self) -> str:
        return self.path.resolve().name

    def champion(self, population: str) -> Path:
        return self.path / "champions" / f"{population}.json"

    def checkpoint(self, generation: int) -> Path:
        return self.path / "checkpoints" / f"{generation:06}.npz"

    def checkpointed_generations(self) -> list[int]:
        names = (path.stem for path in (self.path / "checkpoints").glob("*.npz"))
        return sorted(int(name) for name in names if re.fullmatch(r"\d{6,}", name))

    def summary(self) -> dict[str, Any]:
        """The folder's format version, and each scenario's identity and scripted levels."""
        try:
            summary = dict(json.loads(self._summary.read_bytes())) if self._summary.exists() else {}
        except (ValueError, TypeError):
            raise InputError(f"{self._summary} is damaged. Delete it, and `neuroevo resume` writes it again.") from None
        refuse_newer(self._summary, summary.get("version"), VERSION)
        return summary

    def write_summary(self, scenarios: dict[str, Any]) -> None:
        write_atomically(self._summary, json_text({"version": VERSION, "scenarios": scenarios}))

    def newest_checkpoint(self) -> dict[str, Any] | None:
        """The newest that is whole, or None for a run that has yet to finish a generation."""
        generations = self.checkpointed_generations()
        for generation in reversed(generations):
            try:
                return read_checkpoint(self.checkpoint(generation))
            except DamagedCheckpoint as damage:
                log.warning("%s. Trying the one before.", damage)
        if generations or any(row["generation"] for row in self.history.read()):
            raise InputError(
                f"{self.path} has no usable checkpoint. `neuroevo run` on its config.yaml repeats the run."
            )
        return None

    def refuse_occupied(self) -> None:
        if self.path.is_file() or any(path.name != LOCK and path.suffix != UNFINISHED for path in self.path.glob("*")):
            go_on = "Continue it with `neuroevo resume`, or choose" if self.config.exists() else "Choose"
            raise InputError(
                f"{self.path} already exists, and is never overwritten. {go_on} another folder with --out."
            )

    @contextmanager
    def writing(self, new: bool = False) -> Iterator[None]:
        """Holds the folder against other writers, and copies the log into it."""
        if new:
            self.refuse_occupied()
        with locked(self.path):
            if new:
                self.refuse_occupied()
            with _logging_to(self.path / "run.log"):
                yield


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # The wait lets the workers of a run that was just killed go.
        lock = FileLock(folder / LOCK).acquire(timeout=1)
    except Timeout:
        raise InputError(f"{folder} is in use by another process. Wait for it, or stop it first.") from None
    except (PermissionError, NotADirectoryError, FileExistsError) as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from None
    with lock:
        yield


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    logger, file = logging.getLogger("neuroevo"), _RunLog(path, encoding="utf-8", delay=True)
    file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(processName)s %(message)s"))
    # A handler of our own would otherwise silence Python's default of printing warnings.
    handlers = [file] if logger.hasHandlers() or not logging.lastResort else [file, logging.lastResort]
    level = logger.level
    logger.setLevel(logging.INFO)
    for handler in handlers:
        logger.addHandler(handler)
    try:
        yield
    except Exception as error:
        file.handle(logger.makeRecord(logger.name, logging.ERROR, "", 0, "Stopped: %s", (error,), None))
        raise
    finally:
        logger.setLevel(level)
        for handler in handlers:
            logger.removeHandler(handler)
        with suppress(OSError):
            file.close()
