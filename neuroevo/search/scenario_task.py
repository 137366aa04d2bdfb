"""One scenario of a task, with its parts."""

from dataclasses import asdict, replace
from typing import Any

from neuroevo.engine.engine import Engine
from neuroevo.errors import InputError
from neuroevo.networks.controller import Controller
from neuroevo.networks.wiring import Wiring
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.contract import Signature
from neuroevo.search.parts.part import Tally
from neuroevo.search.parts.registry import PARTS
from neuroevo.search.problem import Problem
from neuroevo.search.rollout import Episodes, Names, Played, Rollout


class ScenarioTask:
    """Passes each rollout through the scenario's parts, plays it, and counts its episodes."""

    def __init__(self, problem: Problem, engine: Engine, wiring: Wiring | None = None, contenders: float = 1) -> None:
        """`wiring` connects a generalist to this scenario. `PartSetup` explains `contenders`."""
        self.problem = problem
        self.tally = Tally()
        self.scorer = problem.scorer_type(engine, problem.function) if problem.scorer_type else None
        self.wiring = wiring or Wiring.direct(len(problem.scenario.observations), len(problem.scenario.actions))
        self._is_shared = wiring is not None
        setup = problem.part_setup(self.tally, contenders)
        self.parts = [kind(setup) for kind in PARTS if kind.is_wanted(problem.settings)]

    def episodes(self, split: Split, generation: int = 0) -> Episodes:
        episodes = self.problem.episodes_of(split, generation)
        for part in self.parts:
            episodes = part.choose(episodes)
        return episodes

    def rewired(self, wiring: Wiring) -> Wiring:
        for part in self.parts:
            wiring = part.rewire(wiring)
        return wiring

    def _wired(self, controllers: Any) -> Any:
        """Networks with the wiring that they play this scenario with. Other controllers have none."""
        own = getattr(controllers, "wiring", None)
        if own is None:
            return controllers
        wiring = self.rewired(self.wiring if self._is_shared else own)
        return controllers if wiring is own else replace(controllers, wiring=wiring)

    def rollout(self, episodes: Episodes, controllers: Controller, names: Names) -> Rollout:
        controllers = self._wired(controllers)
        self._refuse_misfit(controllers)
        rollout = Rollout(episodes, controllers, names)
        for part in self.parts:
            rollout = part.adjust(rollout)
        return rollout

    def _refuse_misfit(self, controllers: Controller) -> None:
        """Kernels check no bounds, so networks of another shape must not reach them."""
        label = self.problem.label
        inputs = len(self.problem.scenario.observations)
        outputs = len(self.problem.scenario.actions)
        wiring = getattr(controllers, "wiring", None)
        if wiring and (wiring.observations != inputs or len(wiring.outputs) != outputs):
            raise InputError(
                f"{label} needs {inputs} inputs and {outputs} outputs, "
                f"and these networks have {wiring.observations} and {len(wiring.outputs)}."
            )
        if not len(controllers):
            raise InputError(f"There are no networks to score on {label}.")

    def play(self, rollout: Rollout) -> Played:
        assert self.scorer
        played = self.scorer.play(rollout)
        self.tally.episodes += played.fitness.size
        self.tally.steps += played.steps
        for part in self.parts:
            played = part.learn(rollout, played)
        return played

    def before_validation(self, leader: Controller, generation: int) -> bool:
        """Returns whether any part has made earlier scores on validation incomparable."""
        leader = self._wired(leader)
        answers = [part.before_validation(leader, generation) for part in self.parts]
        return any(answers)

    def after_generation(self, generations: int, leader: Controller | None) -> bool:
        """Returns whether any part has changed the training."""

        def validate(scenario: Signature) -> Played:
            assert leader
            episodes = replace(self.episodes(Split.VALIDATION), scenario=scenario)
            return self.play(self.rollout(episodes, leader, ["the best candidate"]))

        answers = [part.after_generation(generations, validate if leader else None) for part in self.parts]
        return any(answers)

    def state(self) -> dict[str, Any]:
        return asdict(self.tally) | {
            "scorer": self.scorer.state() if self.scorer else {},
            "parts": {part.name: part.state() for part in self.parts},
        }

    def restore(self, state: dict[str, Any]) -> None:
        """A part that was turned on since the checkpoint starts afresh."""
        self.tally.episodes = state["episodes"]
        self.tally.steps = state["steps"]
        if self.scorer:
            self.scorer.restore(state["scorer"])
        for part in self.parts:
            if part.name in state["parts"]:
                part.restore(state["parts"][part.name])
