"""Helpers with which the public functions read their arguments. This module loads no heavy library."""

import multiprocessing
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from neuroevo.config.raw_config import RawConfig, read_config
from neuroevo.errors import InputError

ConfigSource: TypeAlias = str | Path | Mapping[str, Any]
"""A YAML file, the name of a shipped config, or a dict of the same shape."""

_FORBIDDEN_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*\x00-\x1f]')


def with_flags(settings: Mapping[str, Any] | None, **flags: int | None) -> dict[str, Any]:
    """Returns `settings` with each flag that was given, such as `seed` or `workers`, under its config key."""
    changes = dict(settings or {})
    for flag, value in flags.items():
        if value is not None:
            key = "engine.workers" if flag == "workers" else flag
            changes[key] = value
    return changes


def raw_config_of(config: ConfigSource, changes: Mapping[str, Any]) -> RawConfig:
    """Reads a config and applies changes. It validates too, so that a mistake is reported before the compiler loads."""
    stop_if_starting_a_worker()
    raw = read_config(config).changed(changes)
    raw.validated()
    return raw


def stop_if_starting_a_worker() -> None:
    """Exits if this process is a worker that is still importing the user's script.

    A worker that is not forked imports that script first, and a script without a `__main__` guard then calls us
    again. The exit is silent, because the run that started the worker explains the mistake.
    """
    if getattr(multiprocessing.current_process(), "_inheriting", False):
        raise SystemExit(1)


def folder_name(raw: RawConfig) -> str:
    """Returns the config's name in a form that is a valid folder name on every system."""
    name = _FORBIDDEN_IN_FILE_NAMES.sub("_", raw.validated().name)
    return name.strip(". ") or "run"


def as_paths(paths: str | Path | Sequence[str | Path]) -> list[str | Path]:
    """Returns one path or several as a list, which must not be empty."""
    listed = [paths] if isinstance(paths, str | Path) else list(paths)
    if not listed:
        raise InputError("The list is empty. Name at least one.")
    return listed
