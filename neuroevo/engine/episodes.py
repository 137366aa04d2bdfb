"""Playing episodes in this process, with a scenario's faults traced to a controller and an episode."""

import logging
import numbers
import random
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numba.core.errors import NumbaError
from numpy.typing import NDArray

from neuroevo.engine.agent import Player
from neuroevo.engine.batch import BOOKKEEPING, roll_out
from neuroevo.errors import USER_FAULTS, ScenarioError, suggest
from neuroevo.networks.batch import outputs_for
from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.numerics.diagnosis import explain
from neuroevo.scenarios.contract import CompiledScenario, OneStepScenario, PythonScenario
from neuroevo.settings.plugins import describe

log = logging.getLogger(__name__)

_global_generators = threading.RLock()


@dataclass(frozen=True, eq=False)
class Request:
    """Every one of some controllers on every one of some episodes. Calling it plays them."""

    scenario: Any
    """A scenario or, for a subclass that scores in another way, its signature."""
    controllers: Controller
    seeds: Floats
    names: Sequence[int | str] | Ints = ("the controller",)
    """For messages: each controller's genome number or name, and which episodes these are."""
    episodes_name: str = "episode"
    first_episode: int = 0
    moments: bool = False
    """Whether to report each observation's sum and sum of squares too, last."""

    @property
    def compiled(self) -> bool:
        return isinstance(self.scenario, CompiledScenario | OneStepScenario)

    def part(self, controllers: range, episodes: range) -> Self:
        return replace(
            self,
            controllers=self.controllers.take(controllers),
            seeds=self.seeds[episodes.start : episodes.stop],
            names=self.names[controllers.start : controllers.stop],
            first_episode=self.first_episode + episodes.start,
        )

    def fault(self, controller: int, episode: int, problem: str) -> ScenarioError:
        name = self.names[controller]
        who = name if isinstance(name, str) else f"genome {name}"
        return ScenarioError(
            f"{self.scenario.name}, {who}, {self.episodes_name} {self.first_episode + episode}: {problem}"
        )

    def __call__(self) -> NDArray[Any]:
        """[controller, episode, the scenario's measures and then BOOKKEEPING]

        Plain Python adds whether each metric was given as a bool.
        """
        one_step, names = isinstance(self.scenario, OneStepScenario), self.scenario.measures
        results = (_play_one_step if one_step else _play_compiled if self.compiled else _play_python)(self)
        for controller, episode in np.argwhere(results[:, :, len(names) + BOOKKEEPING.index("_bad_observation")])[:1]:
            raise self.fault(controller, episode, "an observation is not finite.")
        if not np.isfinite(results).all():
            controller, episode, measure = np.argwhere(~np.isfinite(results))[0]
            name, value = (
                dict(enumerate(names)).get(int(measure), "a sum of observations"),
                results[controller, episode, measure],
            )
            fix = " To cull a genome, return -inf from `fitness` instead." * bool(np.isinf(value))
            raise self.fault(controller, episode, f"'{name}' is {value}, which is not finite.{fix}")
        return results


def _play_compiled(request: Request) -> Floats:
    assert isinstance(request.scenario, CompiledScenario)
    try:
        return roll_out(request.scenario, request.controllers, request.seeds, request.moments)
    except NumbaError as error:
        raise ScenarioError(f"{request.scenario.name}: {explain(error)}") from None
    except Exception as error:
        failure = error
    # A kernel cannot say which lane raised, so play the episodes apart.
    controllers, episodes = len(request.controllers), len(request.seeds)
    if controllers * episodes > 1:
        for controller, episode in np.ndindex(controllers, episodes):
            _play_compiled(request.part(range(controller, controller + 1), range(episode, episode + 1)))
    raise request.fault(0, 0, describe(failure)) from failure


def _play_one_step(request: Request) -> Floats:
    scenario, controllers = request.scenario, request.controllers
    rows, shape = scenario.observe(request.seeds), (len(controllers), len(request.seeds), len(scenario.actions))
    outputs = np.zeros(shape) if controllers.name else outputs_for(controllers, rows, len(scenario.actions))
    broken = ~(np.abs(outputs) < 1e100)
    measures = scenario.measure(request.seeds, np.where(broken, 0, outputs), controllers.squared_weights())
    moments = [*rows.T, *np.square(rows.T)] if request.moments else []
    columns = [*(measures[name] for name in scenario.measures), 1, broken.any(axis=2), 0, *moments]
    return np.stack([np.broadcast_to(column, shape[:2]) for column in columns], axis=2, dtype=float)


def _play_python(request: Request) -> Floats:
    scenario, results = request.scenario, []
    with own_generators():
        for index in range(len(request.controllers)):
            player = Player(scenario, request.controllers.between(index, index + 1), request.moments)
            for episode, seed in enumerate(request.seeds):
                try:
                    measures = play_episode(scenario, player, seed)
                except USER_FAULTS as error:
                    log.info("%s raised", scenario.name, exc_info=True)
                    raise request.fault(index, episode, describe(error)) from error
                is_bool = [isinstance(value, bool | np.bool_) for value in measures[: len(scenario.metrics)]]
                results.append([*measures, *player.bookkeeping, *is_bool, *player.moments])
    return np.array(results, float).reshape(len(request.controllers), len(request.seeds), -1)


@contextmanager
def own_generators() -> Iterator[None]:
    """Users' code may draw from the global generators. Threads share those, and so does the program that called us."""
    with _global_generators:
        states = random.getstate(), np.random.get_state()
        try:
            yield
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])


def seed_generators(seed: float) -> None:
    random.seed(int(seed))
    np.random.seed(divmod(int(seed), 2**32))


def play_episode(scenario: PythonScenario, player: Player, seed: float) -> list[float]:
    """Call it within `own_generators`."""
    player.reset()
    seed_generators(seed)
    metrics = scenario.play(player, np.random.default_rng(int(seed)))
    if not isinstance(metrics, Mapping):
        raise TypeError(f"play must return a dict of metrics, not {metrics!r}")
    for name in scenario.measures:
        if name not in metrics:
            raise ValueError(f"play returned no '{name}'. {suggest(name, map(str, metrics))}")
        if not isinstance(metrics[name], numbers.Real | np.bool_):
            raise TypeError(f"'{name}' must be one number, not {metrics[name]!r}")
    return [metrics[name] for name in scenario.measures]
