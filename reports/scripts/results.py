"""What the shipped configs reach, and the champions in populations/ that the comparison does not make."""

import shutil
from statistics import median
from typing import Any

from neuroevo.reporting.sweep import Sweep
from reports.scripts.pages import headlines, markdown, publish, spread
from reports.scripts.runs import middle_champion, run_folders, seeds_of

GROUPS: dict[str, dict[str, int]] = {
    "games": {"gunner": 3, "herding": 3, "herding-course-2": 3, "herding-course-3": 3, "boxes": 3},
    "matches": {"slime": 1, "slime-self-play": 3, "pong-duel": 3},
    "gymnasium": {"lander": 10, "walker": 3, "hopper": 10, "cheetah": 10, "swimmer": 3},
}
"""The configs of each table, with their seeds."""
CHAMPIONS = ("gunner",)


def trained(config: str) -> Sweep:
    return seeds_of("results", config, config, next(group[config] for group in GROUPS.values() if config in group))


def _row(config: str) -> list[Any]:
    sweep = trained(config)
    if config in CHAMPIONS:
        shutil.copy(middle_champion(sweep), f"populations/{config}.json")
    steps, seconds = (
        median(one.history.read()[-1]["steps"] for one in run_folders(sweep)),
        median(row.seconds for row in sweep.rows),
    )
    return [
        f"`{config}`",
        sweep.arms[0].metric,
        spread(headlines(sweep.rows)),
        len(sweep.rows),
        f"{steps:,.0f}",
        f"{seconds:.0f}",
    ]


def make() -> None:
    for name, configs in GROUPS.items():
        publish(
            "results",
            name,
            markdown(("config", "metric", "median (range)", "seeds", "steps", "seconds"), map(_row, configs)),
        )
