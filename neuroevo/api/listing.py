"""Lists the runs and studies in a folder. It reads only their small files, and loads no heavy library."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from neuroevo.config.raw_config import read_config
from neuroevo.config.schema import MAX_GENERATIONS, Config
from neuroevo.errors import InputError
from neuroevo.storage.files import NewerFormat
from neuroevo.storage.run_folder import ABANDONED, LOG, RUNS, STARTING, RunFolder, is_locked

DEEPEST = 3
"""How many levels of folders are searched."""
_FILES_OF_A_RUN = ("config.yaml", "run.json", "history.csv", "timing.csv", "champions")
_RESULTS_OF_STUDIES = {"comparison": "results.json", "sweep": "sweep.csv", "tuning": "best.yaml"}
_START_OR_STOP = re.compile(rb" (?:Starting at generation|Stopped by: (\w+))")


@dataclass(frozen=True)
class RunInfo:
    """One run or study, as `list_runs` finds it.

    Attributes:
        folder: Its folder.
        kind: `run`, or for a study `comparison`, `sweep` or `tuning`. A study that has no results yet is a `study`.
        state: `running`, `finished`, `interrupted`, `damaged` or `unreadable`. The run of a neat-python script is
            `paused` whenever it is not running, since only the script knows when it ends.
        reason: Why a finished run stopped, as in `RunResult.stopped_by`. Or why it is damaged or unreadable.
        generations: How many generations a run has had.
        algorithms: Each scenario's algorithm, by the scenario's label.
        scores: The name of each scenario's headline metric, and the champion's score in it on validation episodes.
    """

    folder: Path
    kind: str
    state: str
    reason: str = ""
    generations: int = 0
    algorithms: dict[str, str] = field(default_factory=dict)
    scores: dict[str, tuple[str, float]] = field(default_factory=dict)


def list_runs(folder: str | Path = str(RUNS)) -> list[RunInfo]:
    """Lists the runs and studies in a folder, in the order of their paths. It changes nothing, and runs no code.

    Args:
        folder: It is searched three levels deep. A study's own folder gives the study, and then each of its runs.
    """
    path = Path(folder)
    if not path.is_dir():
        if path == RUNS:
            return []  # The first run makes it.
        raise InputError(f"{path} is not a folder.")
    return list(_found_in(path, depth=0))


def _found_in(path: Path, depth: int) -> Iterator[RunInfo]:
    try:
        if _is_run(path):
            yield _run_info(RunFolder(path))
            return
        study = _study_info(path)
        if study:
            yield study
        is_searched = depth == 0 or (depth < DEEPEST and not study)
        folders = [one for one in path.iterdir() if one.is_dir() and one.name[0] != "."] if is_searched else []
    except OSError as error:
        yield RunInfo(path, "run", "unreadable", f"{error.filename}: {error.strerror}.")
        return
    for inner in sorted(folders):
        yield from _found_in(inner, depth + 1)


def _is_run(path: Path) -> bool:
    """Other programs write a config.yaml or a history.csv too, so one such file is not enough."""
    return (path / STARTING).exists() or sum((path / name).exists() for name in _FILES_OF_A_RUN) > 1


def _study_info(path: Path) -> RunInfo | None:
    if not (path / "trials").is_dir():
        return None
    kinds = [kind for kind, file in _RESULTS_OF_STUDIES.items() if (path / file).exists()]
    state = "finished" if kinds else "interrupted"
    if is_locked(path / "trials"):
        state = "running"
    return RunInfo(path, " and ".join(kinds) or "study", state)


def _run_info(run: RunFolder) -> RunInfo:
    is_running = is_locked(run.path)
    info = RunInfo(run.path, "run", "running" if is_running else "interrupted")
    has_not_begun = (run.path / ABANDONED).exists() or ((run.path / STARTING).exists() and not run.config.exists())
    if has_not_begun:
        return info
    try:
        summary = run.summary()
        config = _config_of(run)
        info = replace(info, algorithms=_algorithms(config))
        history = run.history.read()
        generations = int(history[-1]["generation"]) + 1 if history else 0
        info = replace(info, generations=generations, scores=_scores(run, history, summary))
        if is_running:
            return info
        _check_checkpoints(run, generations)
    except NewerFormat as error:
        return replace(info, state="unreadable", reason=str(error))
    except InputError as error:
        return replace(info, state="damaged", reason=str(error))

    reason = summary.get("stopped_by") or _reason_in_earlier_releases(run, config, generations)
    if reason:
        return replace(info, state="finished", reason=str(reason))
    has_no_end = config.generations == MAX_GENERATIONS and not (config.budget or config.patience)
    is_of_a_script = has_no_end and list(config.scenarios) == ["eval-genomes"]
    return replace(info, state="paused") if is_of_a_script else info


def _config_of(run: RunFolder) -> Config:
    if not run.config.is_file():
        raise InputError(f"{run.config} is missing.")
    return read_config(run.config).validated()


def _algorithms(config: Config) -> dict[str, str]:
    chosen = {label: config.algorithm | (scenario.algorithm or {}) for label, scenario in config.scenarios.items()}
    return {label: str(algorithm.get("use", "")) for label, algorithm in chosen.items()}


def _scores(run: RunFolder, history: list[dict[str, Any]], summary: dict[str, Any]) -> dict[str, tuple[str, float]]:
    """Takes each scenario's last row, since a population that has reached its target gets no further ones."""
    latest = {row["scenario"]: row["headline"] for row in history}
    try:
        metrics = {label: str(scenario["headline"]) for label, scenario in summary.get("scenarios", {}).items()}
    except (AttributeError, KeyError, TypeError):
        raise run.damaged_summary() from None
    return {label: (metrics.get(label, "score"), score) for label, score in latest.items()}


def _check_checkpoints(run: RunFolder, generations: int) -> None:
    """Raises if the run has lost work. A checkpoint that was cut short is noticed without reading all of it."""
    whole = [number for number in run.checkpointed_generations() if zipfile.is_zipfile(run.checkpoint(number))]
    if not whole and any(run.path.glob("champions/*.json")):
        raise InputError(f"{run.path} has no usable checkpoint.")
    if whole and whole[-1] >= generations:
        raise InputError(f"{run.history.path} has been cut short. Mend it with `neuroevo resume`.")


def _reason_in_earlier_releases(run: RunFolder, config: Config, generations: int) -> str:
    """Up to 1.1.0, only the log said why a run had stopped. Without a log, the number of generations may tell."""
    log = run.path / LOG
    events = _START_OR_STOP.findall(log.read_bytes()) if log.exists() else []
    if events:
        return str(events[-1].decode())
    return "generations" if generations >= config.generations else ""
