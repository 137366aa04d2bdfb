"""Whole episodes of a plain Python game, which owns its loop. They go to the workers as any request does."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuroevo.engine.agent import Player
from neuroevo.engine.episodes import Request, own_generators, play_episode
from neuroevo.engine.exploring.experience import Experience, Explorer, Singles
from neuroevo.engine.scripts import IDLE, Script
from neuroevo.errors import USER_FAULTS
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.seeds import derive_seed
from neuroevo.scenarios.contract import Scenario
from neuroevo.settings.plugins import describe


class _Decision(NamedTuple):
    observation: Floats
    measures: list[float]
    draw: Singles
    allowed: Sequence[bool]


class _ExploringPlayer(Player):
    """An `act` that lets an explorer decide, and keeps each agent's decisions."""

    def __init__(self, scenario: Scenario, explorer: Explorer, repeat: int, rng: np.random.Generator) -> None:
        super().__init__(scenario, Script(IDLE))
        self._explorer = explorer
        self._repeat = repeat
        self._rng = rng
        self._decisions: defaultdict[int, list[_Decision]] = defaultdict(list)
        self._calls_by_agent: defaultdict[int, int] = defaultdict(int)
        self._measures: Sequence[float] = [np.nan] * len(scenario.measures)
        self._everything = [True] * len(scenario.actions)
        self._allowed: Sequence[bool] | None = None

    def inform(self, measures: Sequence[float], allowed: Sequence[bool] | None) -> None:
        """Takes the episode's measures so far, and which actions the next call may choose. Environments tell these."""
        self._measures = measures
        self._allowed = allowed

    def __call__(self, observation: Sequence[float] | Floats, agent: int = 0) -> Any:
        seen = np.array(observation, float)
        if seen.shape != self._seen.shape or not np.isfinite(seen).all():
            return super().__call__(observation, agent)  # It raises, and says what is wrong.
        decisions = self._decisions[agent]
        steps = self._calls_by_agent[agent]
        if steps % self._repeat == 0:
            allowed = None if self._allowed is None else np.array(self._allowed)[:, None]
            draw = self._explorer.draw(seen[:, None], allowed, self._rng)
            decisions.append(_Decision(seen, [*self._measures, steps], draw, self._allowed or self._everything))
        self._calls_by_agent[agent] += 1
        self._calls += 1
        actions = self._explorer.actions(decisions[-1].draw).ravel().tolist()
        return [min(max(action, -self._limit), self._limit) for action in actions]

    def experience(self, final_measures: Sequence[float]) -> Experience | None:
        """Returns the episode in one seat, agent after agent, or None if the game never asked."""
        if not self._decisions:
            return None
        decisions = [decision for own in self._decisions.values() for decision in own]
        observations, measures, draws, allowed = zip(*decisions, strict=True)
        ended = np.zeros((len(decisions), 1), bool)
        ended[np.cumsum([len(own) for own in self._decisions.values()]) - 1] = True
        return Experience(
            observations=np.transpose([observations]),
            measures=np.transpose([measures]),
            draws=np.stack(draws, axis=1),
            allowed=np.transpose([allowed]),
            ended=ended,
            final_measures=np.transpose([[*final_measures, steps] for steps in self._calls_by_agent.values()]),
            steps=self._calls,
            episodes=1,
        )


@dataclass(frozen=True, eq=False)
class Explorations(Request):
    """A request whose result for each episode is an explorer's experience of it. Its one controller does not play."""

    explorer: Any = None
    repeat: int = 1
    noise_seed: int = 0

    def __call__(self) -> NDArray[Any]:
        results = np.empty((1, len(self.seeds)), object)
        with own_generators():
            for episode, seed in enumerate(self.seeds):
                rng = np.random.default_rng(derive_seed(self.noise_seed, self.first_episode + episode))
                player = _ExploringPlayer(self.scenario, self.explorer, self.repeat, rng)
                try:
                    measures = play_episode(self.scenario, player, seed)
                except USER_FAULTS as error:
                    raise self.fault(0, episode, describe(error)) from error
                for name, value in zip(self.scenario.measures, measures, strict=True):
                    if not np.isfinite(value):
                        raise self.fault(0, episode, f"'{name}' is {value}, which is not finite.")
                results[0, episode] = player.experience(measures)
        return results


def joined(episodes: Sequence[Experience]) -> Experience:
    """Returns whole episodes one after another, in one seat."""

    def in_turn(arrays: Sequence[Any]) -> Any:
        return np.concatenate(arrays, axis=1)

    # Nothing is learnt from what follows the last decision, so that is a copy of what came before it.
    last = episodes[-1]
    allowed = in_turn([one.allowed for one in episodes])
    return Experience(
        observations=in_turn([*(one.observations for one in episodes), last.observations[:, -1:]]),
        measures=in_turn([*(one.measures for one in episodes), last.measures[:, -1:]]),
        draws=in_turn([one.draws for one in episodes]),
        allowed=None if allowed.all() else allowed,
        ended=np.vstack([one.ended for one in episodes]),
        final_measures=in_turn([one.final_measures for one in episodes]),
        steps=sum(one.steps for one in episodes),
        episodes=len(episodes),
    )
