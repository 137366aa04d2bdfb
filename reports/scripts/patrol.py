"""The paper's distributions and sweeps, with NEAT beside its two rules."""

import numpy as np

import neuroevo
from neuroevo.reporting.figures import colour, house_style, in_legend, panels, save, shared_legend
from neuroevo.reporting.tables import with_interval
from neuroevo.search.evaluation import Evaluation
from reports.scripts.pages import REPORTS, markdown, pivot, publish

FOLDER, RUNS = REPORTS / "study-patrol", 500
CHAMPION = "populations/patrol.json"
SIDES = [
    ("standard", "scripted:standard", "standard"),
    ("relative", "scripted:relative", "relative"),
    ("relative", "scripted:relative", "standard"),
    ("NEAT", CHAMPION, "standard"),
    ("NEAT", CHAMPION, "relative"),
]
DRAWN = ("standard against standard", "relative against relative", "NEAT against standard")


@house_style()
def _distributions(results: dict[str, Evaluation]) -> None:
    figure, [[losses], [steps], [both]] = panels(3)
    for index, name in enumerate(DRAWN):
        episodes, shift = results[name].per_episode, 0.27 * (index - 1)
        losses.bar(
            np.arange(11) + shift,
            np.bincount(episodes["losses"].astype(int), minlength=11) / RUNS,
            0.27,
            color=colour(index),
        )
        steps.hist(
            episodes["steps"],
            np.arange(100, 1025, 25),
            weights=np.full(RUNS, 1 / RUNS),
            histtype="step",
            color=colour(index),
        )
        both.plot(
            episodes["steps"],
            episodes["losses"] + shift,
            ".",
            markersize=4,
            alpha=0.5,
            color=colour(index),
            **in_legend(name),
        )
    losses.set(xlabel="losses", ylabel="share of runs")
    steps.set(xlabel="steps", ylabel="share of runs")
    both.set(xlabel="steps", ylabel="losses")
    shared_legend(figure)
    save(figure, FOLDER / "distributions.png")


def make() -> None:
    results = {
        f"{name} against {red}": neuroevo.evaluate(blue, scenario="patrol", episodes=RUNS, params={"red_rule": red})
        for name, blue, red in SIDES
    }
    _distributions(results)
    rows = [
        [
            name,
            *(with_interval(one.metrics[metric]) for metric in ("losses", "steps")),
            *(f"{np.mean(share):.2f}" for share in (one.per_episode["losses"] >= 3, one.per_episode["losses"] <= 1)),
        ]
        for name, one in results.items()
    ]
    publish(
        "study-patrol",
        "runs",
        markdown(("Blue against Red", "losses [95%]", "steps [95%]", "P(3 or more lost)", "P(at most 1)"), rows),
    )
    publish("study-patrol", "rule", pivot(neuroevo.sweep("study-patrol-rule", out=FOLDER / "rule").rows, "alpha", "r"))
    sight = neuroevo.sweep("study-patrol-sight", out=FOLDER / "sight").rows
    for metric in ("losses", "arrived"):
        publish("study-patrol", f"sight-{metric}", pivot(sight, "controller", "sensor_range", metric))
