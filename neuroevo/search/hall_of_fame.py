"""Picking the champion. Runs, comparators and `Search` all do it here."""

import json
import zlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from neuroevo.networks.controller import Controller
from neuroevo.networks.wiring import Wiring
from neuroevo.search.task import Evaluator, Results, Score
from neuroevo.storage.saved_controller import SavedController, mapping_of, output_activations


@dataclass(frozen=True, eq=False)
class Entry:
    """A controller with its score on the validation episodes."""

    score: Score
    key: int
    describe: Callable[[], dict[str, Any]] = field(repr=False)
    """Its saved form, which is made only if it is still among the best when a checkpoint is written."""
    remark: str = ""

    @cached_property
    def saved(self) -> SavedController:
        return SavedController.model_validate(self.describe())

    def content(self) -> str:
        return self.saved.content()

    @cached_property
    def _packed(self) -> Any:
        return np.frombuffer(zlib.compress(json.dumps(self.describe()).encode(), 1), np.uint8)

    def stored(self) -> dict[str, Any]:
        return {"score": asdict(self.score), "key": self.key, "controller": self._packed}

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> "Entry":
        return cls(Score(**stored["score"]), stored["key"], lambda: json.loads(zlib.decompress(stored["controller"])))


class HallOfFame:
    """The controllers that validated best, in order. The first is the champion, and of equals the earlier wins."""

    def __init__(
        self, evaluator: Evaluator, method: str, size: int, inputs: Sequence[str], outputs: Sequence[str]
    ) -> None:
        self._evaluator, self._size = evaluator, size
        self._describe = partial(describe, evaluator, method, inputs, outputs)
        self.entries: list[Entry] = []

    @property
    def champion(self) -> Entry:
        return self.entries[0]

    @property
    def on_target(self) -> bool:
        return bool(self.entries) and self._merit(self.champion.score)[:2] == (True, True)

    def _merit(self, score: Score) -> tuple[bool, bool, float]:
        reached = self._evaluator.objective.on_target(score.overall, score.fitness, score.headline)
        return score.valid, score.valid and bool(reached), score.overall

    def offer(
        self, results: Results, indices: Sequence[int], keys: Sequence[int], generation: int | None, remark: str = ""
    ) -> None:
        """Without a generation, no origin is recorded."""
        merits = [self._merit(entry.score) for entry in self.entries]
        for index, key in zip(indices, keys, strict=True):
            score = results.score(index)
            merit = self._merit(score)
            rank = sum(other >= merit for other in merits)
            earlier = next((place for place, entry in enumerate(self.entries) if key and entry.key == key), None)
            if rank >= self._size or (earlier is not None and earlier < rank):
                continue
            if earlier is not None:
                del self.entries[earlier], merits[earlier]
            origin = (
                {} if generation is None else {"generation": generation, "genome": key, "validation": score.overall}
            )
            built_as = results.built_as[index] if results.built_as else None
            saved = partial(self._describe, results.controllers.take([index]), results.wirings, origin, built_as)
            self.entries.insert(rank, Entry(score, key, saved, remark))
            merits.insert(rank, merit)
            del self.entries[self._size :], merits[self._size :]


def describe(
    evaluator: Evaluator,
    method: str,
    inputs: Sequence[str],
    outputs: Sequence[str],
    controller: Controller,
    wirings: Sequence[Wiring],
    origin: dict[str, Any],
    built_as: str | None = None,
) -> dict[str, Any]:
    """One controller, as its file holds it."""
    bindings = {problem.label: problem.binding() for problem in evaluator.problems}
    if wirings and not evaluator.wirings and not hasattr(controller, "substrate"):
        inputs, outputs = _names(wirings[0], inputs, outputs)
    data = controller.data(inputs, outputs)
    for problem, wiring in zip(evaluator.problems, wirings, strict=False):
        mapping = mapping_of(output_activations(data, wiring.outputs), problem.scenario.clips_actions)
        bindings[problem.label] |= {key: getattr(wiring, key) for key in ("inputs", "outputs", "normalisation")}
        bindings[problem.label]["mapping"] = mapping
        data["network"]["built_as"] = built_as
    if "table" in data and not evaluator.problems[0].scenario.clips_actions:
        bindings[evaluator.problems[0].label]["mapping"] = ["raw"] * len(outputs)
    return {"method": method, "origin": origin, "scenarios": bindings, **data}


def _names(wiring: Wiring, observations: Sequence[str], actions: Sequence[str]) -> tuple[list[str], list[str]]:
    by_output = dict(zip(wiring.outputs, actions, strict=True))
    return (
        [observations[source] if source >= 0 else "constant" for source in wiring.inputs],
        [by_output.get(index, f"output_{index}") for index in range(max(wiring.outputs) + 1)],
    )
