"""The aiming rules and NEAT against ship speed."""

import neuroevo
from reports.scripts.pages import REPORTS, pivot, publish


def make() -> None:
    rows = neuroevo.sweep("study-gunner", out=REPORTS / "study-gunner").rows
    publish("study-gunner", "speeds", pivot(rows, "controller", "max_ship_speed"))
