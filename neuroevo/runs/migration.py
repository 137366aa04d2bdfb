"""Checkpoints of earlier format versions, as today's."""

from typing import Any

import numpy as np

from neuroevo.config.schema import RELEASE_1_ALGORITHM
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.moments import Moments
from neuroevo.search.describing import Description
from neuroevo.search.hall_of_fame import Entry
from neuroevo.search.lineage import no_lineage
from neuroevo.search.scores import Score

State = dict[str, Any]


def upgraded(checkpoint: State) -> State:
    """The checkpoint in today's layout. Its `version` still says which release wrote it."""
    if checkpoint["version"] < 2:
        checkpoint = _from_version_1(checkpoint)
    if checkpoint["version"] < 3:
        checkpoint = _from_version_2(checkpoint)
    return checkpoint


def _from_version_1(checkpoint: State) -> State:
    """Version 1 had one algorithm, and kept only the champion."""
    return checkpoint | {
        "config": checkpoint["config"] | {"algorithm": dict(RELEASE_1_ALGORITHM)},
        "populations": {name: _population_of_version_1(state) for name, state in checkpoint["populations"].items()},
        "history": [],
        "baselines": None,
    }


def _population_of_version_1(state: State) -> State:
    evolution = state["evolution"]
    controller = state["champion"]["controller"]
    score = Score(**state["champion"]["validation"])
    champion = Entry(score, controller["origin"]["genome"], Description(lambda: controller))
    return {
        "algorithm": evolution | {"parents": np.zeros((len(evolution["keys"]), 2), np.int64)},
        "random": None,
        "generation": evolution["generation"],
        "evaluator": {key: state[key] for key in ("episodes", "steps")},
        "best": [champion.stored()],
        "validated": state["validated"],
        "trained": len(evolution["keys"]) * (evolution["generation"] + 1),
        "unvalidated": 0,
        "lineage": no_lineage(),
    }


def _from_version_2(checkpoint: State) -> State:
    """Version 2 kept the state of all features together, under `evaluator`, in lists with an item per scenario."""
    config = checkpoint["config"]
    populations = {}
    for name, state in checkpoint["populations"].items():
        labels = list(config["scenarios"]) if config["mode"] == "generalist" else [name]
        task = {label: _scenario_of_version_2(state["evaluator"], index) for index, label in enumerate(labels)}
        kept = {key: value for key, value in state.items() if key != "evaluator"}
        populations[name] = kept | _added_in_version_3(state) | {"task": task}
    return checkpoint | {"populations": populations}


def _added_in_version_3(state: State) -> State:
    origins = [Description.restored(entry["controller"]).data()["origin"] for entry in state["best"][:1]]
    improved_at = origins[0]["generation"] if origins else 0
    return {"finalists": [], "improved_at": improved_at, "spawned": 0, "population": None, "deleted": []}


def _scenario_of_version_2(evaluator: State, index: int) -> State:
    """It has a state for every part, whether the scenario has that part or not. A task takes only its own."""
    parts: State = {}
    if "stages" in evaluator:
        parts["curriculum"] = {"stage": evaluator["stages"][index]}
        parts["episode_count"] = {"count": evaluator["counts"][index], "generations": evaluator["generation"]}
        parts["normaliser"] = _moments_of_version_2(evaluator["moments"][index])._asdict()
    if "league" in evaluator:
        members = [[at, genes, {"normalisation": seen}, scores] for at, genes, seen, scores in evaluator["league"]]
        parts["league"] = {"members": members}
    return {
        "episodes": evaluator["episodes"][index],
        "steps": evaluator["steps"][index],
        "scorer": {key: evaluator[key] for key in ("keys", "fitness") if key in evaluator},
        "parts": parts,
    }


def _moments_of_version_2(sums: Floats) -> Moments:
    """Version 2 kept the number of observations, their sums and their sums of squares."""
    samples = float(sums[0])
    mean, mean_square = np.split(sums[1:] / max(samples, 1), 2)
    variance = mean_square - mean**2
    is_above_rounding = variance > 1e-12 * mean_square
    return Moments(samples, mean, samples * np.where(is_above_rounding, variance, 0))
