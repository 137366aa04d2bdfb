"""What `compile: true` gains, and what we add to a Gymnasium environment's own time."""

import tempfile
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

import neuroevo
from benchmarks.common import print_table, timed
from neuroevo.storage.run_folder import RunFolder

PLAIN_GAMES = ("Car", "Catcher", "Snake", "Flappy", "Foragers", "Sumo")
GAMES_FOLDER = Path(__file__).parents[1] / "examples" / "plain_games"
GENERATIONS = 10


def _plain_run(game: str, compile: bool, folder: str) -> tuple[float, np.ndarray]:
    """Returns the processor's seconds for each generation but the first, and all the numbers in the history."""
    entry = {"use": f"{GAMES_FOLDER / game.lower()}.py:{game}", "compile": compile, "test_episodes": 1}
    config = {"scenarios": {game: entry}, "generations": GENERATIONS, "page": False}
    marks: list[float] = []
    run = neuroevo.run(config, out=folder, workers=1, on_generation=lambda _: marks.append(time.process_time()))
    history = [value for row in RunFolder(run.folder).history.read() for value in row.values()]
    return (marks[-1] - marks[0]) / (GENERATIONS - 1), np.array([one for one in history if isinstance(one, float)])


def _plain_row(game: str) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        python_seconds, python_history = _plain_run(game, False, f"{scratch}/python")
        compiled_seconds, compiled_history = _plain_run(game, True, f"{scratch}/compiled")
    difference = np.nanmax(np.abs(compiled_history - python_history) / np.maximum(np.abs(python_history), 1))
    milliseconds = [f"{1000 * seconds:.1f}" for seconds in (python_seconds, compiled_seconds)]
    return [game, *milliseconds, f"{python_seconds / compiled_seconds:.0f}x", f"{difference:.0g}"]


def compiled_games() -> None:
    header = ("game", "Python, ms", "`compile: true`, ms", "ratio", "largest difference in the history")
    print_table("Plain games with `compile: true`", header, map(_plain_row, PLAIN_GAMES))


def _our_share(config: str) -> float:
    from gymnasium.wrappers import TimeLimit

    spent, marks = [0.0], []

    def measured(method: Any) -> Any:
        def call(*arguments: Any, **options: Any) -> Any:
            seconds, result = timed(lambda: method(*arguments, **options))
            spent[0] += seconds
            return result

        return call

    with (
        patch.multiple(TimeLimit, step=measured(TimeLimit.step), reset=measured(TimeLimit.reset)),
        tempfile.TemporaryDirectory() as scratch,
    ):
        settings = {"generations": 8, "page": False, f"scenarios.{config}.test_episodes": 1}
        run = neuroevo.run(
            config, out=f"{scratch}/run", workers=1, settings=settings, on_generation=lambda _: marks.append(spent[0])
        )
        return 1 - (marks[-1] - marks[0]) / sum(row["seconds"] for row in RunFolder(run.folder).timing.read()[1:])


def gymnasium() -> None:
    rows = [[f"`{config}`", f"{_our_share(config):.0%}"] for config in ("lander", "walker")]
    print_table("Our share of a Gymnasium run's time, on one worker", ("config", "outside step and reset"), rows)
