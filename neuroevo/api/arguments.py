"""What the public functions share in reading their arguments. It loads no heavy library."""

import multiprocessing
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from neuroevo.config.raw_config import RawConfig, read_config
from neuroevo.errors import InputError

ConfigSource: TypeAlias = str | Path | Mapping[str, Any]
"""A YAML file, the name of a shipped config, or a dict of the same shape."""


def with_flags(settings: Mapping[str, Any] | None, **flags: int | None) -> dict[str, Any]:
    given = {"engine.workers" if key == "workers" else key: value for key, value in flags.items() if value is not None}
    return {**(settings or {}), **given}


def raw_config_of(config: ConfigSource, changes: Mapping[str, Any]) -> RawConfig:
    """Validated once here, so that a mistake is reported before the compiler loads."""
    stop_if_starting_a_worker()
    raw = read_config(config).changed(changes)
    raw.validated()
    return raw


def stop_if_starting_a_worker() -> None:
    """A worker that is not forked first imports the user's script. Without a guard, that calls us again.

    The run that started the worker explains this, so here there is nothing to add but confusion.
    """
    if getattr(multiprocessing.current_process(), "_inheriting", False):
        raise SystemExit(1)


def folder_name(raw: RawConfig) -> str:
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", raw.validated().name).strip(". ") or "run"


def as_paths(paths: str | Path | Sequence[str | Path]) -> list[str | Path]:
    listed = [paths] if isinstance(paths, str | Path) else list(paths)
    if not listed:
        raise InputError("The list is empty. Name at least one.")
    return listed
