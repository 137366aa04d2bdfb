"""Inputs and fitness, and what becomes of a `leaky` champion when it cannot see the opponent."""

import neuroevo
from reports.scripts.pages import REPORTS, markdown, pivot, publish, spread, where


def make() -> None:
    rows, table = neuroevo.sweep("study-pong", out=REPORTS / "study-pong").rows, []
    publish("study-pong", "grid", pivot(rows, "fitness", "inputs"))
    for fitness in ("score", "article"):
        for inputs in ("live", "frozen"):
            results = [
                neuroevo.evaluate(row.controller, episodes=2000, params={"opponent_inputs": inputs}).metrics
                for row in where(rows, fitness=fitness, inputs="leaky")
            ]
            table.append(
                [
                    f"`{fitness}`",
                    inputs,
                    *(spread([one[metric].mean for one in results]) for metric in ("won", "returns")),
                ]
            )
    publish("study-pong", "frozen", markdown(("fitness", "opponent's inputs", "won", "returns"), table))
