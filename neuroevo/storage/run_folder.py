"""The folder of one run."""

import json
import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from neuroevo.errors import InputError
from neuroevo.storage.checkpoint import DamagedCheckpoint, read_checkpoint
from neuroevo.storage.files import UNFINISHED, json_text, refuse_newer, write_atomically
from neuroevo.storage.ledger import (
    CHANGE_COLUMNS,
    HISTORY_COLUMNS,
    SPECIES_COLUMNS,
    STATISTICS_COLUMNS,
    TIMING_COLUMNS,
    Ledger,
)

log = logging.getLogger(__name__)

VERSION = 2
RUNS = Path("populations")
LOCK = ".lock"
LOG = "run.log"
STARTING = ".starting"
"""This file marks a new run until its config.yaml is written."""
ABANDONED = ".abandoned"
"""This file marks a run whose folder a new run may take over."""


class _RunLog(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """Ignores a failed write to the log. A full disk is reported once, by the checkpoint that fails."""


class RunFolder:
    """Knows where a run keeps each of its files, and guards the folder against being overwritten."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.yaml"
        self.inputs = path / "inputs"
        self.history = Ledger(path / "history.csv", HISTORY_COLUMNS)
        self.timing = Ledger(path / "timing.csv", TIMING_COLUMNS)
        self.changes = Ledger(path / "changes.csv", CHANGE_COLUMNS)
        self.statistics = Ledger(path / "statistics.csv", STATISTICS_COLUMNS)
        self.species = Ledger(path / "species.csv", SPECIES_COLUMNS)
        self.page = path / "report.html"
        self.events = path / "tensorboard"
        self.summary_file = path / "run.json"

    @classmethod
    def open(cls, run: str | Path) -> "RunFolder":
        """Opens an existing run, by its path or by its name in populations/."""
        for folder in (cls(Path(run)), cls(RUNS / run)):
            if folder.config.is_file():
                folder.summary()  # Raises if run.json is damaged, or is from a newer release.
                return folder
        raise InputError(f"{run} is not a run folder: it has no config.yaml. Runs are kept in {RUNS}/NAME.")

    @property
    def name(self) -> str:
        return self.path.resolve().name

    def champion(self, population: str) -> Path:
        return self.path / "champions" / f"{population}.json"

    def archive(self, population: str) -> Path:
        return self.path / "archives" / f"{population}.npz"

    def checkpoint(self, generation: int) -> Path:
        return self.path / "checkpoints" / f"{generation:06}.npz"

    def checkpointed_generations(self) -> list[int]:
        names = (path.stem for path in (self.path / "checkpoints").glob("*.npz"))
        return sorted(int(name) for name in names if re.fullmatch(r"\d{6,}", name))

    def summary(self) -> dict[str, Any]:
        """Reads run.json: the folder's format version, each scenario's identity and baselines, and why it stopped."""
        try:
            summary = dict(json.loads(self.summary_file.read_bytes())) if self.summary_file.exists() else {}
        except (ValueError, TypeError):
            raise self.damaged_summary() from None
        refuse_newer(self.summary_file, summary.get("version"), VERSION)
        return summary

    def damaged_summary(self) -> InputError:
        return InputError(f"{self.summary_file} is damaged. Delete it, and `neuroevo resume` writes it again.")

    def write_summary(self, scenarios: dict[str, Any]) -> None:
        write_atomically(self.summary_file, json_text({"version": VERSION, "scenarios": scenarios}))

    def mark_finished(self, reason: str) -> None:
        """Records why the run stopped. A resume writes the summary anew, which takes the mark away."""
        write_atomically(self.summary_file, json_text(self.summary() | {"stopped_by": reason}))

    def newest_checkpoint(self) -> dict[str, Any] | None:
        """Reads the newest checkpoint that is whole. Returns None for a run that has yet to finish a generation."""
        generations = self.checkpointed_generations()
        for generation in reversed(generations):
            try:
                return read_checkpoint(self.checkpoint(generation))
            except DamagedCheckpoint as damage:
                log.warning("%s. Trying the one before.", damage)
        if generations or any(self.path.glob("champions/*.json")):
            raise InputError(
                f"{self.path} has no usable checkpoint. "
                "`neuroevo run` on its config.yaml, with another --out, repeats the run."
            )
        return None

    def refuse_occupied(self) -> None:
        """Raises if the path holds anything that a new run would overwrite.

        An abandoned run does not count, and neither do the remains of a failed start. Those have no config.yaml,
        because it is written last.
        """
        if (self.path / ABANDONED).exists():
            return
        if (self.path / STARTING).exists() and not self.config.exists():
            return
        others = [path for path in self.path.glob("*") if path.name not in (LOCK, LOG) and path.suffix != UNFINISHED]
        if self.path.is_file() or others:
            advice = "Continue it with `neuroevo resume`, or choose" if self.config.exists() else "Choose"
            raise InputError(
                f"{self.path} already exists, and is never overwritten. {advice} another folder with --out."
            )

    @contextmanager
    def writing(self, new: bool = False) -> Iterator[None]:
        """Locks the folder against other writers, and copies the log into it."""
        if new:
            self.refuse_occupied()
        with locked(self.path):
            if new:
                self.refuse_occupied()  # Another process may have used the folder before we got the lock.
                self._clear_failed_start()
                (self.path / STARTING).touch()
            with _logging_to(self.path / LOG):
                yield

    def _clear_failed_start(self) -> None:
        for part in (self.path / "checkpoints", self.inputs):
            shutil.rmtree(part, ignore_errors=True)
        for ledger in (self.history, self.timing, self.changes, self.statistics, self.species):
            ledger.path.unlink(missing_ok=True)
        self.summary_file.unlink(missing_ok=True)

    def abandon(self) -> None:
        """Frees the folder of a run that its settings stopped before any generation, for the corrected command."""
        (self.path / ABANDONED).touch()

    def write_config(self, text: str) -> None:
        write_atomically(self.config, text)
        for mark in (STARTING, ABANDONED):
            (self.path / mark).unlink(missing_ok=True)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Creates a folder if need be, and locks it against other processes."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # The timeout gives the workers of a run that was just killed the time to exit.
        lock = FileLock(folder / LOCK).acquire(timeout=1)
    except Timeout:
        raise InputError(f"{folder} is in use by another process. Wait for it, or stop it first.") from None
    except (PermissionError, NotADirectoryError, FileExistsError) as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from None
    with lock:
        yield


def is_locked(folder: Path) -> bool:
    """Whether something is writing to a folder. Taking its lock for a moment does no harm, since writers wait."""
    if not (folder / LOCK).exists():
        return False
    try:
        with FileLock(folder / LOCK, timeout=0):
            return False
    except Timeout:
        return True
    except OSError:  # The folder is read-only to us, so its lock cannot be tried.
        return False


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    """Copies the package's log into a file, along with any error that ends the block."""
    logger = logging.getLogger("neuroevo")
    file = _RunLog(path, encoding="utf-8", delay=True)
    file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(processName)s %(message)s"))
    handlers: list[logging.Handler] = [file]
    if not logger.hasHandlers() and logging.lastResort:
        # Python prints warnings only while there is no handler, so ours alone would silence them.
        handlers.append(logging.lastResort)

    earlier_level = logger.level
    logger.setLevel(logging.INFO)
    for handler in handlers:
        logger.addHandler(handler)
    try:
        yield
    except Exception as error:
        record = logger.makeRecord(
            logger.name, logging.ERROR, fn="", lno=0, msg="Stopped: %s", args=(error,), exc_info=None
        )
        file.handle(record)
        raise
    finally:
        logger.setLevel(earlier_level)
        for handler in handlers:
            logger.removeHandler(handler)
        with suppress(OSError):
            file.close()
