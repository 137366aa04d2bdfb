"""What the public functions share in reading their arguments. It loads no heavy library."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from neuroevo.errors import InputError
from neuroevo.experiments.config_file import Draft, read_draft

ConfigSource: TypeAlias = str | Path | Mapping[str, Any]
"""A YAML file, the name of a shipped config, or a dict of the same shape."""


def with_flags(settings: Mapping[str, Any] | None, **flags: int | None) -> dict[str, Any]:
    given = {"engine.workers" if key == "workers" else key: value for key, value in flags.items() if value is not None}
    return {**(settings or {}), **given}


def draft_of(config: ConfigSource, changes: Mapping[str, Any]) -> Draft:
    """Validated once here, so that a mistake is reported before the compiler loads."""
    draft = read_draft(config).changed(changes)
    draft.validated()
    return draft


def folder_name(draft: Draft) -> str:
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", draft.validated().name).strip(". ") or "run"


def as_paths(paths: str | Path | Sequence[str | Path]) -> list[str | Path]:
    listed = [paths] if isinstance(paths, str | Path) else list(paths)
    if not listed:
        raise InputError("The list is empty. Name at least one.")
    return listed
