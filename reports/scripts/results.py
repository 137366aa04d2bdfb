"""What the shipped configs reach, and the champions in populations/."""

import shutil
from pathlib import Path
from statistics import fmean, median
from typing import Any

import neuroevo
from neuroevo.reporting.tables import number
from neuroevo.studies.sweep import SweepRow
from neuroevo.studies.trial import TrialStore
from reports.scripts.pages import REPORTS, headlines, markdown, publish, spread

SPECIALISTS = [
    ("pong", "pong", {}, 5, 10_000),
    ("gunner", "gunner", {}, 3, 2000),
    ("herding", "herding", {}, 3, 2000),
    ("patrol", "patrol", {}, 3, 2000),
    ("intercept", "intercept", {}, 5, 10_000),
    ("intercept", "intercept", {"scenarios.intercept.params.max_wind": 4, "generations": 30}, 5, 10_000),
    ("herding", "herding", {"scenarios.herding.params.course": 2}, 3, 2000),
    ("herding-course-3", "herding", {}, 1, 2000),
]
CLASSICS = [("xor", 100, "4,755"), ("double-pole", 20, "3,600")]
GAMES = ("pong", "intercept", "gunner", "herding", "patrol")
POPULATION = 150


def _runs(config: str, seeds: int, settings: dict[str, Any]) -> list[SweepRow]:
    out = REPORTS / "results" / "trials"
    return neuroevo.sweep(config, vary={"controller": ["neat"]}, seeds=seeds, settings=settings, out=out).rows


def _scripts(game: str, episodes: int, params: dict[str, Any]) -> dict[str, float]:
    (info,) = neuroevo.list_scenarios(game)
    results = {
        name: neuroevo.evaluate(f"scripted:{name}", scenario=game, episodes=episodes, params=params)
        for name in info.scripted
    }
    scores = {name: result.metrics[info.metrics[0]].mean for name, result in results.items()}
    return dict(
        sorted(scores.items(), key=lambda item: (item[0] == "idle", -item[1] if info.higher_is_better else item[1]))
    )


def _specialists() -> None:
    table = []
    for config, game, settings, seeds, episodes in SPECIALISTS:
        rows = _runs(config, seeds, settings | {f"scenarios.{game}.test_episodes": episodes})
        if config == game and not settings:
            shutil.copy(
                sorted(rows, key=lambda row: row.validation)[len(rows) // 2].controller, f"populations/{game}.json"
            )
        params = {key.rpartition(".")[2]: value for key, value in settings.items() if ".params." in key}
        script, level = next(iter(_scripts(game, episodes, params | ({"course": 3} if config != game else {})).items()))
        changes = "".join(f", {key.rpartition('.')[2]} {value}" for key, value in settings.items())
        seconds = median(row.seconds for row in rows)
        table.append(
            [
                f"`{config}`{changes}",
                next(iter(rows[0].metrics)),
                spread(headlines(rows)),
                f"{number(level)} `{script}`",
                seeds,
                f"{episodes:,}",
                f"{seconds:.0f}",
            ]
        )
        header = ("config", "metric", "champion: median (range)", "best script", "seeds", "test episodes", "seconds")
        publish("results", "specialists", markdown(header, sorted(table)))


def _classics() -> None:
    table = []
    for config, seeds, published in CLASSICS:
        rows = _runs(config, seeds, {})
        evaluations = [POPULATION * len(_curve(row)) for row in rows]
        table.append(
            [
                f"`{config}`",
                f"{sum(row.metrics['solved'] for row in rows):.0f} of {seeds}",
                f"{fmean(evaluations):,.0f}",
                published,
            ]
        )
    publish("results", "classics", markdown(("config", "solved", "mean evaluations", "published"), table))


def _curve(row: SweepRow) -> list[Any]:
    """An item per generation."""
    trial = TrialStore(REPORTS / "results" / "trials").read(Path(row.controller).stem)
    assert trial is not None
    return trial.curve


def _generalists() -> None:
    settings, table = {f"scenarios.{game}.test_episodes": 2000 for game in GAMES}, []
    scripts = {game: _scripts(game, 2000, {}) for game in GAMES}
    for slots in ("separate", "shared"):
        rows, cells = _runs("generalist", 1, settings | {"slots": slots}), []
        for row, score in zip(rows, headlines(rows), strict=True):
            best, idle = next(iter(scripts[row.scenario].values())), scripts[row.scenario]["idle"]
            cells.append(f"{(score - idle) / (best - idle):.2f} ({number(score)})")
        table.append([f"`{slots}`", *cells, f"{rows[0].seconds:.0f}"])
        publish("results", "generalists", markdown(("slots", *GAMES, "seconds"), table))


def make() -> None:
    _classics()
    _specialists()
    _generalists()
