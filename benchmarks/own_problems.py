"""What we add to a Gymnasium environment's own time, and how a table's cost grows with its rows."""

import tempfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

from sklearn.datasets import make_classification

import neuroevo
from benchmarks.common import in_new_process, peak_megabytes, print_table, timed
from neuroevo.storage.run_folder import RunFolder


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


def one_table(rows: int) -> list[float]:
    import pandas as pd

    with tempfile.TemporaryDirectory() as scratch:
        inputs, labels = make_classification(rows, 20, random_state=0)
        pd.DataFrame(inputs).round(4).assign(label=labels).to_csv(file := Path(scratch) / "table.csv", index=False)
        scenarios = {"dataset": {"params": {"file": str(file), "predict": "label"}}}
        config = {"algorithm": "neat-cma", "generations": 300, "scenarios": scenarios, "page": False}
        return [timed(lambda: neuroevo.run(config, out=f"{scratch}/run"))[0], peak_megabytes()]


def table() -> None:
    _, small, large = (in_new_process(one_table, rows) for rows in (100, 10_000, 100_000))  # The first compiles.
    rows = [
        ["10,000", f"{small[0]:.1f}", f"{small[1]:.0f}"],
        ["100,000", f"{large[0]:.1f}", f"{large[1]:.0f}"],
        ["100,000 over 10,000", *(f"{after / before:.1f}x" for before, after in zip(small, large, strict=True))],
    ]
    print_table("300 generations of neat-cma on a table of 20 columns", ("rows", "seconds", "peak MB"), rows)
