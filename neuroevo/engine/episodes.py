"""Playing episodes in this process, with a scenario's faults traced to a controller and an episode."""

import logging
import numbers
import random
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numba.core.errors import NumbaError

from neuroevo.engine.agent import Player
from neuroevo.engine.batch import BOOKKEEPING, roll_out
from neuroevo.engine.controllers import Controller
from neuroevo.errors import ScenarioError, suggest
from neuroevo.networks.network import Networks
from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.contract import CompiledScenario, PythonScenario, Scenario
from neuroevo.settings.plugins import describe

log = logging.getLogger(__name__)

# Users' code may draw from the global generators, which threads share.
_global_generators = threading.RLock()


@dataclass(frozen=True, eq=False)
class Request:
    """Every one of some controllers on every one of some episodes. Calling it plays them."""

    scenario: Scenario
    controllers: Controller
    seeds: Floats
    names: Sequence[int | str] = ("the controller",)
    """For messages: each controller's genome number or name, and which episodes these are."""
    episodes_name: str = "episode"
    first_episode: int = 0

    def part(self, controllers: range, episodes: range) -> "Request":
        chosen = self.controllers
        return replace(
            self,
            controllers=chosen.between(controllers.start, controllers.stop) if isinstance(chosen, Networks) else chosen,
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

    def __call__(self) -> Floats:
        """[controller, episode, the scenario's measures and then BOOKKEEPING]"""
        results = _play_compiled(self) if isinstance(self.scenario, CompiledScenario) else _play_python(self)
        for controller, episode in np.argwhere(results[:, :, -1] != 0)[:1]:
            raise self.fault(controller, episode, "an observation is not finite.")
        if not np.isfinite(results).all():
            controller, episode, measure = np.argwhere(~np.isfinite(results))[0]
            name = [*self.scenario.measures, *BOOKKEEPING][measure]
            raise self.fault(
                controller,
                episode,
                f"'{name}' is {results[controller, episode, measure]}, which is not finite.",
            )
        return results


def _play_compiled(request: Request) -> Floats:
    assert isinstance(request.scenario, CompiledScenario)
    try:
        return roll_out(request.scenario, request.controllers, request.seeds)
    except NumbaError as error:
        raise ScenarioError(f"{request.scenario.name}: a kernel does not compile.\n{error}") from None
    except Exception as error:
        failure = error
    # A kernel cannot say which lane raised, so play the episodes apart.
    controllers, episodes = len(request.controllers), len(request.seeds)
    if controllers * episodes > 1:
        for controller, episode in np.ndindex(controllers, episodes):
            _play_compiled(request.part(range(controller, controller + 1), range(episode, episode + 1)))
    raise request.fault(0, 0, describe(failure)) from failure


def _play_python(request: Request) -> Floats:
    scenario = request.scenario
    assert isinstance(scenario, PythonScenario)
    results = np.empty((len(request.controllers), len(request.seeds), len(scenario.measures) + len(BOOKKEEPING)))
    for index in range(len(results)):
        player = Player(scenario, request.part(range(index, index + 1), range(0)).controllers, request.names[index])
        for episode, seed in enumerate(request.seeds):
            try:
                results[index, episode] = *play_episode(scenario, player, seed), *player.bookkeeping
            except Exception as error:
                log.info("%s raised", scenario.name, exc_info=True)
                raise request.fault(index, episode, describe(error)) from error
    return results


def play_episode(scenario: PythonScenario, player: Player, seed: float) -> list[float]:
    player.reset()
    with _global_generators:
        random.seed(int(seed))
        np.random.seed(divmod(int(seed), 2**32))
        metrics = scenario.play(player, np.random.default_rng(int(seed)))
    if not isinstance(metrics, Mapping):
        raise TypeError(f"play must return a dict of metrics, not {metrics!r}")
    for name in scenario.measures:
        if name not in metrics:
            raise ValueError(f"play returned no '{name}'. {suggest(name, map(str, metrics))}")
        if not isinstance(metrics[name], numbers.Real | np.bool_):
            raise TypeError(f"'{name}' must be one number, not {metrics[name]!r}")
    return [float(metrics[name]) for name in scenario.measures]
