"""The article's methods, the number of sectors, and the turns that were learned."""

import numpy as np

import neuroevo
from neuroevo.reporting.comparison import Comparison
from neuroevo.reporting.figures import house_style, in_legend, panels, save, shared_legend
from neuroevo.scenarios.intercept.rules import ARTICLE_TURNS
from reports.scripts.pages import REPORTS, markdown, pivot, publish, publish_comparison

FOLDER = REPORTS / "study-intercept"
SECTORS = np.arange(17) - 8


@house_style()
def _turns(comparison: Comparison) -> None:
    rows, table = np.diag(SECTORS != 0).astype(float), {"article's table": np.array(ARTICLE_TURNS) * (SECTORS != 0)}
    figure, [[axes]] = panels(1)
    axes.plot(SECTORS, table["article's table"], "k--", **in_legend("the article's table"))
    for result in comparison.results:
        if result.method in ("neat", "mutation", "backprop"):
            turns = np.array([[neuroevo.load(file)(row)[0] for row in rows] for file in result.controllers])
            table[result.method] = np.median(turns, axis=0)
            (line,) = axes.plot(
                SECTORS, table[result.method], "o-", markersize=3, linewidth=1, **in_legend(result.method)
            )
            axes.fill_between(
                SECTORS, turns.min(axis=0), turns.max(axis=0), color=line.get_color(), alpha=0.15, linewidth=0
            )
    axes.set(xlabel="lit sector, from left to right (0: none)", ylabel="turn, in radians")
    shared_legend(figure)
    save(figure, FOLDER / "turns.png")
    publish(
        "study-intercept",
        "turns",
        markdown(
            ["sector", *SECTORS[::2]],
            [[name, *(f"{turn:z.2f}" for turn in turns[::2])] for name, turns in table.items()],
        ),
    )


def make() -> None:
    comparison = neuroevo.compare("study-intercept", out=FOLDER)
    publish_comparison("study-intercept", "methods", comparison)
    _turns(comparison)
    publish(
        "study-intercept", "sectors", pivot(neuroevo.sweep("study-sectors", out=FOLDER).rows, "sectors", "max_wind")
    )
