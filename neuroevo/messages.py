"""How notes and warnings reach the user: from whichever process, and each only once."""

import logging
import warnings
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from logging.handlers import QueueHandler
from typing import Any

from neuroevo.errors import NOTICE

worker_log = logging.getLogger("neuroevo.workers")


def about(subject: Hashable) -> dict[str, Hashable]:
    """Returns the `extra` of a warning whose details vary, and which is still to be shown once for each subject."""
    return {"subject": subject}


@contextmanager
def each_warning_once() -> Iterator[None]:
    """Within it, a note or warning is shown only the first time. It also serves as a decorator.

    Every seed, trial and worker meets the same cause again. A run's own log is not affected, and keeps them all.
    """
    with ExitStack() as undo:
        for handler in _handlers():
            first_only = _FirstOnly()
            handler.addFilter(first_only)
            undo.callback(handler.removeFilter, first_only)
        undo.enter_context(_each_python_warning_once())
        yield


def _handlers() -> set[logging.Handler]:
    """A logger's filter would miss the records of the loggers below it, so the filters go on the handlers."""
    handlers = [*logging.getLogger("neuroevo").handlers, *logging.getLogger().handlers, logging.lastResort]
    return {handler for handler in handlers if handler}


class _FirstOnly(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._shown: set[Hashable] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < NOTICE or record.name.partition(".")[0] != "neuroevo":
            return True
        key = (record.pathname, record.lineno, getattr(record, "subject", record.getMessage()))
        is_new = key not in self._shown
        self._shown.add(key)
        return is_new


@contextmanager
def _each_python_warning_once() -> Iterator[None]:
    """Python remembers what it has shown only in one process, and only until some library changes the filters."""
    show = warnings.showwarning
    shown = set()

    def show_once(message: Warning | str, category: type[Warning], filename: str, lineno: int, *more: Any) -> None:
        key = (str(message), filename, lineno)
        if key not in shown:
            shown.add(key)
            show(message, category, filename, lineno, *more)

    warnings.showwarning = show_once  # type: ignore[assignment]
    try:
        yield
    finally:
        warnings.showwarning = show


def send_to_parent(queue: Any) -> None:
    """Makes this worker put its log records and Python's warnings in a queue, whose reader passes them to `receive`."""
    # A forked worker inherits its parent's handlers, and would write to the parent's files and screen.
    for name in ("neuroevo", "neuroevo.numerics.compiler"):
        logging.getLogger(name).handlers = []
        logging.getLogger(name).propagate = True
    logging.getLogger().handlers = [QueueHandler(queue)]
    logging.getLogger().setLevel(logging.INFO)
    warnings.showwarning = _send_python_warning  # type: ignore[assignment]


def _send_python_warning(message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: Any) -> None:
    # The category goes by name, since the parent may be unable to import it.
    worker_log.warning("%s", message, extra={"python_warning": (category.__name__, filename, lineno)})


def receive(record: logging.LogRecord) -> None:
    """Handles a worker's record as if it had been made in this process."""
    if hasattr(record, "python_warning"):
        category, filename, lineno = record.python_warning
        warnings.showwarning(record.getMessage(), type(category, (Warning,), {}), filename, lineno, None, None)
    elif record.name.startswith("neuroevo."):
        logging.getLogger(record.name).handle(record)
    else:
        worker_log.handle(record)
