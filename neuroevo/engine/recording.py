"""Episodes kept step by step: frames for replays, and a teacher's actions for learners."""

import math
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from neuroevo.engine.agent import Player
from neuroevo.engine.batch import Batch
from neuroevo.engine.episodes import Request, own_generators, play_episode
from neuroevo.networks.controller import Controller, node_values
from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.contract import CompiledScenario, Frame, OneStepScenario, PythonScenario, Scenario

MAX_FRAMES, MOST_PICTURES, MOST_LINKS_DRAWN = 5000, 200, 5000


class _Recorder(Player):
    """Plays with one controller, and keeps a frame of each call with the actions of `teacher`."""

    def __init__(self, scenario: Scenario, controller: Controller, teacher: Controller) -> None:
        super().__init__(scenario, controller)
        self._teacher = Player(scenario, teacher)
        self.frames: list[Frame] = []
        self.steps_per_picture = 0

    def __call__(self, observation: Sequence[float] | Floats, agent: int = 0) -> Any:
        actions, label = super().__call__(observation, agent), self._teacher(observation, agent)
        memory = node_values(self._policies[agent][0]) if agent in self._policies else None
        self.frames.append(
            Frame(observations=np.array([observation], float), actions=np.array([label]), _memory=memory)
        )
        return actions

    def show(self, **state: Any) -> None:
        if self.frames:
            vars(self.frames[-1]).update(deepcopy(state))


def _python_frames(
    scenario: Scenario, driver: Controller, teacher: Controller, seed: float, steps_per_picture: int = 0
) -> list[Frame]:
    assert isinstance(scenario, PythonScenario)
    recorder = _Recorder(scenario, driver, teacher)
    recorder.steps_per_picture = steps_per_picture
    with own_generators():
        play_episode(scenario, recorder, seed)
    return recorder.frames


def record(scenario: Scenario, controller: Controller, seed: float, pictures: int = MOST_PICTURES) -> list[Frame]:
    """One episode's frames, up to MAX_FRAMES. A compiled game's last frame is its final state."""
    if np.size(getattr(controller, "weights", ())) <= MOST_LINKS_DRAWN:
        controller = controller.networks() or controller  # Drawings show the nodes that genes name.
    # A first play reports a faulty scenario as usual, and tells the episode's length.
    steps = Request(scenario, controller, np.array([seed]))()[0, 0, len(scenario.measures)]
    if isinstance(scenario, OneStepScenario):
        (seen,), player = scenario.observe(np.array([seed])), _Recorder(scenario, controller, controller)
        player(seen)
        player.show(seed=seed)
        return player.frames
    if not isinstance(scenario, CompiledScenario):
        every = math.ceil(steps / pictures) if scenario.films_itself() else 0
        frames = _python_frames(scenario, controller, controller, seed, every)[:MAX_FRAMES]
        for index, frame in enumerate(frames if every else ()):
            frame._picture = frames[index - index % every].picture
        return frames
    batch, frames = Batch(scenario, np.array([seed]), controller), []
    for _ in range(MAX_FRAMES):
        frames.append(batch.frame(batch.observe(), batch.decide()))
        if not batch.live[0]:
            break
        batch.step()
    return frames


def demonstrate(
    scenario: Scenario,
    teacher: Controller,
    driver: Controller,
    seeds: Floats,
    rows: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Observations that `driver` meets, and the teacher's actions there.

    Repeats are dropped before sampling down to `rows`, so a game with few observations keeps even its rarest.
    """
    if isinstance(scenario, CompiledScenario):
        samples = _compiled_samples(scenario, teacher, driver, seeds, rows, rng)
    else:
        frames = [frame for seed in seeds for frame in _python_frames(scenario, driver, teacher, seed)]
        samples = np.block([[frame.observations, frame.actions] for frame in frames])
    chosen = rng.permutation(np.unique(samples, axis=0))[:rows]
    return chosen[:, : len(scenario.observations)], chosen[:, len(scenario.observations) :]


def _compiled_samples(
    scenario: CompiledScenario,
    teacher: Controller,
    driver: Controller,
    seeds: Floats,
    rows: int,
    rng: np.random.Generator,
) -> Floats:
    # The teacher works on a copy of the state, because a privileged one writes to it.
    played, watched = Batch(scenario, seeds, driver), Batch(scenario, seeds, teacher)
    kept: list[Floats] = []
    share, count = 1.0, 0
    while played.live.any():
        watched.lanes.state[:] = played.lanes.state
        samples = np.concatenate([watched.observe(), watched.decide()], axis=2)[played.live]
        kept.append(samples[rng.random(samples.shape[:2]) < share])
        count += len(kept[-1])
        if count > 4 * rows:
            kept = [np.unique(np.concatenate(kept), axis=0)]
            if len(kept[0]) > 2 * rows:
                kept, share = [kept[0][rng.random(len(kept[0])) < 0.5]], share / 2
            count = len(kept[0])
        played.observe()
        played.decide()
        played.step()
    return np.concatenate(kept)
