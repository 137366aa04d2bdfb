"""Importing this registers the single-agent games with Gymnasium, as `neuroevo/Pong-v1` and so on."""

from typing import Any

import numpy as np

from neuroevo.engine.batch import Batch
from neuroevo.engine.scripts import IDLE, Script
from neuroevo.errors import missing_extra
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.seeds import Split, episode_seeds
from neuroevo.scenarios.contract import CompiledScenario
from neuroevo.scenarios.registry import SCENARIOS, load_scenario
from neuroevo.search.checks import LARGEST_OBSERVATION

try:
    import gymnasium
except ImportError:
    raise missing_extra("neuroevo.gym", "gym") from None

__all__: list[str] = []


class _Game(gymnasium.Env[Floats, Any]):
    """A compiled game as a Gymnasium environment.

    A step's reward is the change in the episode's fitness, so an episode's rewards add up to its fitness.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}

    def __init__(self, scenario: str, render_mode: str | None = None, **params: Any) -> None:
        game = load_scenario(scenario, params, scenario)
        assert isinstance(game, CompiledScenario)
        self._game = game
        self.render_mode = render_mode
        self.observation_space = gymnasium.spaces.Box(
            -LARGEST_OBSERVATION, LARGEST_OBSERVATION, (len(game.observations),), np.float64
        )
        self.action_space = gymnasium.spaces.Box(-1, 1, (len(game.actions),), np.float64)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        seeds = episode_seeds(Split.TRAIN, self._game.name, 1, int(self.np_random.integers(2**63)))
        self._batch = Batch(self._game, seeds, Script(IDLE), timed=False)
        self._fitness = 0.0
        self._action = np.zeros((1, 1, len(self._game.actions)))
        return self._batch.observe()[0, 0], {}

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        game = self._game
        batch = self._batch
        self._action = np.asarray(action, float).reshape(self._action.shape)
        batch.step(self._action)
        measures = {name: batch.field(name) for name in game.measures}
        fitness = float(game.fitness(measures)[0])
        reward = fitness - self._fitness
        self._fitness = fitness

        at_limit = bool(batch.field("steps")[0] >= game.max_steps)
        terminated = not batch.live[0] or (at_limit and game.fixed_length)
        truncated = at_limit and not terminated
        metrics = {name: float(measures[name][0]) for name in game.metrics}
        return batch.observe()[0, 0], reward, terminated, truncated, metrics

    def render(self) -> Any:
        from neuroevo.reporting.replay import pixels

        if not self.render_mode:
            return None
        return pixels(self._game, self._batch.frame(self._batch.observe(), self._action))


def _step_limit(game: Any) -> int:
    """Returns the time limit that Gymnasium is given.

    Gymnasium reports a truncation at its limit even on a task's own last step, so for such a task it lies beyond.
    """
    if game.fixed_length:
        return int(getattr(game, "most_steps", game.max_steps)) + 1
    return int(game.max_steps)


def _register_games() -> None:
    for name in SCENARIOS.built_in:
        if not issubclass(SCENARIOS.load(name), CompiledScenario):
            continue
        scenario = load_scenario(name, params={}, source=name)
        if scenario.agents == 1:
            gymnasium.register(
                id=f"neuroevo/{type(scenario).__name__}-v{scenario.version}",
                entry_point="neuroevo.gym:_Game",
                kwargs={"scenario": name},
                max_episode_steps=_step_limit(scenario),
            )


_register_games()
