"""Inputs and fitness, and what becomes of a `leaky` champion when it cannot see the opponent."""

import neuroevo
from reports.scripts.pages import REPORTS, markdown, pivot, publish, spread, where


def make() -> None:
    rows, table = neuroevo.sweep("study-pong", out=REPORTS / "study-pong").rows, []
    publish("study-pong", "grid", pivot(rows, "fitness", "inputs"))
    for fitness in ("score", "article"):
        champions = [row.controller for row in where(rows, fitness=fitness, inputs="leaky")]
        live, frozen = ([_won(champion, inputs) for champion in champions] for inputs in ("live", "frozen"))
        collapsed = sum(after < before / 2 for before, after in zip(live, frozen, strict=True))
        table.append([f"`{fitness}`", spread(live), spread(frozen), f"{collapsed} of {len(champions)}"])
    publish(
        "study-pong", "frozen", markdown(("fitness", "won, live", "won, frozen", "champions that lose half"), table)
    )


def _won(champion: str, inputs: str) -> float:
    return neuroevo.evaluate(champion, episodes=2000, params={"opponent_inputs": inputs}).metrics["won"].mean
