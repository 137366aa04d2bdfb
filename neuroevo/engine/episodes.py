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

from neuroevo.compiler.port import Severity
from neuroevo.engine.agent import Player
from neuroevo.engine.batch import BOOKKEEPING, roll_out
from neuroevo.engine.faults.guard import EpisodeError, Guard
from neuroevo.engine.plain.notices import note_hand_over
from neuroevo.engine.plain.programs import described
from neuroevo.engine.plain.rollout import play_all
from neuroevo.errors import USER_FAULTS, ScenarioError, suggest
from neuroevo.networks.batch import outputs_for
from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Bools, Floats, Ints
from neuroevo.numerics.diagnosis import explain
from neuroevo.scenarios.contract import CompiledScenario, OneStepScenario, PythonScenario
from neuroevo.settings.plugins import describe

log = logging.getLogger(__name__)

LARGEST_OUTPUT = 1e100
"""In a one-step scenario, an output of this size counts as overflowed."""

_global_generators = threading.RLock()


@dataclass(frozen=True, eq=False)
class Request:
    """A request to play each of some controllers on each of some episodes. Calling it plays them."""

    scenario: Any
    """A scenario or, for a subclass that scores in another way, its signature."""
    controllers: Controller
    seeds: Floats
    names: Sequence[int | str] | Ints = ("the controller",)
    """Each controller's genome number or name, for messages."""
    episodes_name: str = "episode"
    """What messages call these episodes."""
    first_episode: int = 0
    """The number that messages give the first of them."""
    moments: bool = False
    """Whether to report the sums that `numerics.moments` describes too, last."""
    guard: Guard | None = None
    """What the engine does about an episode that fails. Calling the request itself always raises."""
    may_use_compiled_play: bool = False
    """Whether a plain Python scenario with `compile` is played in machine code."""

    @property
    def compiled(self) -> bool:
        return isinstance(self.scenario, CompiledScenario | OneStepScenario)

    @property
    def in_machine_code(self) -> bool:
        """Whether it is compiled, or is plain Python with `compile`, which still plays a script's own episodes."""
        has_compiled_play = self.may_use_compiled_play and getattr(self.scenario, "compiled_play", None) is not None
        return self.compiled or (has_compiled_play and not self.controllers.name)

    def part(self, controllers: range, episodes: range) -> Self:
        """Returns the request for some of its controllers on some of its episodes."""
        return replace(
            self,
            controllers=self.controllers.take(controllers),
            seeds=self.seeds[episodes.start : episodes.stop],
            names=self.names[controllers.start : controllers.stop],
            first_episode=self.first_episode + episodes.start,
        )

    def fault(self, controller: int, episode: int, problem: str) -> ScenarioError:
        """Returns an error that says with which controller, and in which episode, the problem arose."""
        name = self.names[controller]
        who = name if isinstance(name, str) else f"genome {name}"
        error = EpisodeError(
            f"{self.scenario.name}, {who}, {self.episodes_name} {self.first_episode + episode}: {problem}"
        )
        error.problem = problem
        return error

    def __call__(self) -> NDArray[Any]:
        """Plays the episodes, and returns [controller, episode, column].

        The columns are the scenario's measures and then BOOKKEEPING. Plain Python adds whether each metric was
        given as a bool.
        """
        if isinstance(self.scenario, OneStepScenario):
            results = _play_one_step(self)
        elif self.compiled:
            results = _play_compiled(self)
        elif self.in_machine_code:
            results = _play_compiled_python(self)
        else:
            results = _play_python(self)
        self._refuse_non_finite(results)
        return results

    def _refuse_non_finite(self, results: Floats) -> None:
        measures = self.scenario.measures
        bad_observations = results[:, :, len(measures) + BOOKKEEPING.index("_bad_observation")]
        if bad_observations.any():
            controller, episode = np.argwhere(bad_observations)[0]
            raise self.fault(controller, episode, "an observation is not finite.")

        if not np.isfinite(results).all():
            controller, episode, column = np.argwhere(~np.isfinite(results))[0]
            name = measures[column] if column < len(measures) else "a sum of observations"
            value = results[controller, episode, column]
            fix = " To cull a genome, return -inf from `fitness` instead." if np.isinf(value) else ""
            raise self.fault(controller, episode, f"'{name}' is {value}, which is not finite.{fix}")


def _play_compiled(request: Request) -> Floats:
    assert isinstance(request.scenario, CompiledScenario)
    try:
        return roll_out(request.scenario, request.controllers, request.seeds, request.moments)
    except NumbaError as error:
        raise ScenarioError(f"{request.scenario.name}: {explain(error)}") from None
    except Exception as error:
        failure = error
    # A kernel cannot say which lane raised, so play the episodes one by one until the faulty one raises.
    controllers = len(request.controllers)
    episodes = len(request.seeds)
    if controllers * episodes > 1:
        for controller, episode in np.ndindex(controllers, episodes):
            _play_compiled(request.part(range(controller, controller + 1), range(episode, episode + 1)))
    raise request.fault(0, 0, describe(failure)) from failure


def answers_of(scenario: OneStepScenario, controllers: Controller, rows: Floats) -> tuple[Floats, Bools]:
    """Returns the outputs as [controller, episode, action], and which of them overflowed and were taken as 0."""
    shape = (len(controllers), len(rows), len(scenario.actions))
    # Only a scripted controller has a name. Here it answers with zeros, as `idle` does.
    outputs = np.zeros(shape) if controllers.name else outputs_for(controllers, rows, len(scenario.actions))
    broken = ~(np.abs(outputs) < LARGEST_OUTPUT)
    return np.where(broken, 0, outputs), broken


def _play_one_step(request: Request) -> Floats:
    scenario = request.scenario
    controllers = request.controllers
    rows = scenario.observe(request.seeds)
    outputs, broken = answers_of(scenario, controllers, rows)
    measures = scenario.measure(request.seeds, outputs, controllers.squared_weights())

    bookkeeping = {"steps": 1, "_bad_action": broken.any(axis=2), "_bad_observation": 0}
    columns = [measures[name] for name in scenario.measures]
    columns += [bookkeeping[name] for name in BOOKKEEPING]
    if request.moments:
        # An episode's one observation is its origin, so both of its sums are 0.
        columns += [*rows.T, *np.zeros(2 * rows.shape[1])]
    return np.stack([np.broadcast_to(column, outputs.shape[:2]) for column in columns], axis=2, dtype=float)


def _play_compiled_python(request: Request) -> Floats:
    """Plays a plain Python scenario's machine code. An episode that meets an obstacle is played again in Python."""
    results, unfinished = play_all(request.scenario, request.controllers, request.seeds, request.moments)
    for controller, episode, obstacle in unfinished:
        if obstacle.severity is not Severity.HAND_OVER:
            raise request.fault(controller, episode, described(obstacle))
        alone = request.part(range(controller, controller + 1), range(episode, episode + 1))
        results[controller, episode] = _play_python(alone)
        note_hand_over(request.scenario, obstacle)
    return results


def _play_python(request: Request) -> Floats:
    scenario = request.scenario
    results = []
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
    """Lends the global random generators to this thread, and restores their states afterwards.

    Users' code may draw from them. Threads share them, and so does the program that called us.
    """
    with _global_generators:
        python_state = random.getstate()
        numpy_state = np.random.get_state()
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


def seed_generators(seed: float) -> None:
    random.seed(int(seed))
    np.random.seed(divmod(int(seed), 2**32))  # numpy takes a large seed as 32-bit words.


def play_episode(scenario: PythonScenario, player: Player, seed: float) -> list[float]:
    """Plays one episode of a plain Python scenario, and returns its measures. Call it within `own_generators`."""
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
