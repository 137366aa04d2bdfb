"""A generation's rows for history.csv, statistics.csv and species.csv."""

from typing import Any

import numpy as np

from neuroevo.search.rollout import finite_mean
from neuroevo.search.trainer import Trainer

Row = dict[str, Any]


def history_rows(trainer: Trainer) -> list[Row]:
    """A row for each of the population's scenarios."""
    scores = trainer.scores
    genealogy = trainer.told.genealogy
    nodes, links = scores.controllers.sizes()
    shared = {
        "overall_best": float(scores.overall.max()),
        "overall_mean": float(finite_mean(scores.overall)),
        "species": len(np.unique(genealogy.species)) if genealogy else 1,
        "nodes": int(nodes.sum()) / len(nodes),
        "links": int(links.sum()) / len(links),
        "invalid": int(np.sum(~scores.valid)),
    }
    rows = []
    for standing, fitness in zip(standing_rows(trainer), scores.scenario_fitness, strict=True):
        training = {
            "best": float(fitness.max()),
            "mean": float(finite_mean(fitness)),
            "std": float(finite_mean(fitness, statistic=np.std)),
        }
        rows.append(standing | shared | training)
    return rows


def standing_rows(trainer: Trainer) -> list[Row]:
    """The cells of those rows that a validation changes: the champion's scores, and what has been played."""
    validation = trainer.selector.best.champion.score
    return [
        _place(trainer)
        | {
            "scenario": scenario.problem.label,
            "validation": validation.fitness[index],
            "headline": validation.headline[index],
            "overall_validation": validation.overall,
            "episodes": scenario.tally.episodes,
            "steps": scenario.tally.steps,
        }
        for index, scenario in enumerate(trainer.task.scenarios)
    ]


def statistics_rows(trainer: Trainer) -> list[Row]:
    return [_place(trainer) | {"name": name, "value": value} for name, value in trainer.statistics().items()]


def species_rows(trainer: Trainer) -> list[Row]:
    """One row, or none for an algorithm without species."""
    genealogy = trainer.told.genealogy
    if not genealogy:
        return []
    keys, sizes = np.unique(genealogy.species, return_counts=True)
    return [_place(trainer) | {"sizes": " ".join(f"{key}:{size}" for key, size in zip(keys, sizes, strict=True))}]


def _place(trainer: Trainer) -> Row:
    return {"generation": trainer.generations - 1, "population": trainer.name}
