"""neat-cma beside ppo on pong, on equal seconds and on equal steps."""

import neuroevo
from neuroevo.reporting.comparison import Comparison
from reports.scripts.pages import REPORTS, markdown, publish, spread

CONFIGS = ("pong-long", "ppo-pong")


def compared(config: str) -> Comparison:
    return neuroevo.compare(config, out=REPORTS / "search" / "trials" / config, workers=1)


def make() -> None:
    rows = []
    for comparison in map(compared, CONFIGS):
        budget = f"{comparison.budget:,.0f} {comparison.equal}"
        for result in comparison.results:
            cost = [f"{result.steps:,.0f}", f"{result.seconds:.0f}"]
            rows.append([budget, f"`{result.method}`", spread(result.per_seed), *cost])
    header = ("each gets", "method", "points won: median (range)", "steps", "seconds")
    publish("search", "ppo", markdown(header, rows))
