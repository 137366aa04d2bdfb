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
LOCK, LOG, STARTING, ABANDONED = ".lock", "run.log", ".starting", ".abandoned"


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
        self.statistics = Ledger(path / "statistics.csv", STATISTICS_COLUMNS)
        self.species = Ledger(path / "species.csv", SPECIES_COLUMNS)
        self.page, self.events = path / "report.html", path / "tensorboard"
        self.summary_file = path / "run.json"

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

    def archive(self, population: str) -> Path:
        return self.path / "archives" / f"{population}.npz"

    def checkpoint(self, generation: int) -> Path:
        return self.path / "checkpoints" / f"{generation:06}.npz"

    def checkpointed_generations(self) -> list[int]:
        names = (path.stem for path in (self.path / "checkpoints").glob("*.npz"))
        return sorted(int(name) for name in names if re.fullmatch(r"\d{6,}", name))

    def summary(self) -> dict[str, Any]:
        """The folder's format version, and each scenario's identity and scripted levels."""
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

    def newest_checkpoint(self) -> dict[str, Any] | None:
        """The newest that is whole, or None for a run that has yet to finish a generation."""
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
        """What a start that failed has left behind is no run. It has no config.yaml, which is written last."""
        if (self.path / ABANDONED).exists() or ((self.path / STARTING).exists() and not self.config.exists()):
            return
        others = [path for path in self.path.glob("*") if path.name not in (LOCK, LOG) and path.suffix != UNFINISHED]
        if self.path.is_file() or others:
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
        """For a run that its settings stopped before any generation, so that the mended command can use the folder."""
        (self.path / ABANDONED).touch()

    def write_config(self, text: str) -> None:
        write_atomically(self.config, text)
        for mark in (STARTING, ABANDONED):
            (self.path / mark).unlink(missing_ok=True)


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
