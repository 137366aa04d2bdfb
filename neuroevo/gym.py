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
    """A step's reward is the change in the episode's fitness, so an episode's rewards add up to its fitness."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}

    def __init__(self, scenario: str, render_mode: str | None = None, **params: Any) -> None:
        game = load_scenario(scenario, params, scenario)
        assert isinstance(game, CompiledScenario)
        self._game, self.render_mode = game, render_mode
        self.observation_space = gymnasium.spaces.Box(
            -LARGEST_OBSERVATION, LARGEST_OBSERVATION, (len(game.observations),), np.float64
        )
        self.action_space = gymnasium.spaces.Box(-1, 1, (len(game.actions),), np.float64)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        seeds = episode_seeds(Split.TRAIN, self._game.name, 1, int(self.np_random.integers(2**63)))
        self._batch, self._fitness = Batch(self._game, seeds, Script(IDLE), timed=False), 0.0
        self._action = np.zeros((1, 1, len(self._game.actions)))
        return self._batch.observe()[0, 0], {}

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        game, batch = self._game, self._batch
        self._action = np.asarray(action, float).reshape(self._action.shape)
        batch.step(self._action)
        measures = {name: batch.field(name) for name in game.measures}
        before, self._fitness = self._fitness, float(game.fitness(measures)[0])
        at_limit = bool(batch.field("steps")[0] >= game.max_steps)
        terminated = not batch.live[0] or (at_limit and game.fixed_length)
        metrics = {name: float(measures[name][0]) for name in game.metrics}
        return batch.observe()[0, 0], self._fitness - before, terminated, at_limit and not terminated, metrics

    def render(self) -> Any:
        from neuroevo.reporting.replay import pixels

        return pixels(self._game, self._batch.frame(self._batch.observe(), self._action)) if self.render_mode else None


def _step_limit(game: Any) -> int:
    """Gymnasium reports its limit as a truncation even on a task's own last step, so there it must lie beyond."""
    return int(getattr(game, "most_steps", game.max_steps) + 1 if game.fixed_length else game.max_steps)


for _name in SCENARIOS.built_in:
    if (
        issubclass(SCENARIOS.load(_name), CompiledScenario)
        and (_scenario := load_scenario(_name, {}, _name)).agents == 1
    ):
        gymnasium.register(
            f"neuroevo/{type(_scenario).__name__}-v{_scenario.version}",
            "neuroevo.gym:_Game",
            kwargs={"scenario": _name},
            max_episode_steps=_step_limit(_scenario),
        )
