"""Episodes kept step by step: frames for replays, and a teacher's actions for learners."""

import math
from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from neuroevo.engine.agent import Player
from neuroevo.engine.batch import Batch
from neuroevo.engine.episodes import Request, own_generators, play_episode
from neuroevo.networks.controller import Controller, node_values
from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.contract import CompiledScenario, Frame, OneStepScenario, PythonScenario, Scenario

MAX_FRAMES = 5000
MOST_PICTURES = 200
MOST_LINKS_DRAWN = 5000


class _Recorder(Player):
    """Plays with one controller, and keeps a frame of each call with the actions of `teacher`."""

    def __init__(self, scenario: Scenario, controller: Controller, teacher: Controller) -> None:
        super().__init__(scenario, controller)
        self._teacher = Player(scenario, teacher)
        self.frames: list[Frame] = []
        self.steps_per_picture = 0

    def __call__(self, observation: Sequence[float] | Floats, agent: int = 0) -> Any:
        actions = super().__call__(observation, agent)
        label = self._teacher(observation, agent)
        memory = node_values(self._policies[agent][0]) if agent in self._policies else None
        observations = np.array([observation], float)
        self.frames.append(Frame(observations=observations, actions=np.array([label]), _memory=memory, _agent=agent))
        return actions

    def show(self, **state: Any) -> None:
        if self.frames:
            vars(self.frames[-1]).update(deepcopy(state))


def _python_frames(
    scenario: Scenario, driver: Controller, teacher: Controller, seed: float, steps_per_picture: int = 0
) -> list[Frame]:
    """Returns the frames of an episode that `driver` plays, each with the actions that `teacher` would take."""
    assert isinstance(scenario, PythonScenario)
    recorder = _Recorder(scenario, driver, teacher)
    recorder.steps_per_picture = steps_per_picture
    with own_generators():
        play_episode(scenario, recorder, seed)
    return recorder.frames


def record(scenario: Scenario, controller: Controller, seed: float, pictures: int = MOST_PICTURES) -> list[Frame]:
    """Returns one episode's frames, up to MAX_FRAMES. A compiled game's last frame is its final state."""
    if np.size(getattr(controller, "weights", ())) <= MOST_LINKS_DRAWN:
        controller = controller.networks() or controller  # Drawings show the nodes that genes name.

    # A first play reports a faulty scenario as usual, and tells the episode's length.
    results = Request(scenario, controller, np.array([seed]))()
    steps = results[0, 0, len(scenario.measures)]

    if isinstance(scenario, OneStepScenario):
        return _one_step_frames(scenario, controller, seed)
    if isinstance(scenario, CompiledScenario):
        return _compiled_frames(scenario, controller, seed)
    steps_per_picture = math.ceil(steps / pictures) if scenario.films_itself() else 0
    frames = _python_frames(scenario, controller, controller, seed, steps_per_picture)[:MAX_FRAMES]
    if steps_per_picture:
        for index, frame in enumerate(frames):
            latest_filmed = frames[index - index % steps_per_picture]
            frame._picture = latest_filmed.picture
    return frames


def _one_step_frames(scenario: OneStepScenario, controller: Controller, seed: float) -> list[Frame]:
    (observation,) = scenario.observe(np.array([seed]))
    recorder = _Recorder(scenario, controller, controller)
    recorder(observation)
    recorder.show(seed=seed)
    return recorder.frames


def _compiled_frames(scenario: CompiledScenario, controller: Controller, seed: float) -> list[Frame]:
    batch = Batch(scenario, np.array([seed]), controller)
    frames = []
    for _ in range(MAX_FRAMES):
        frames.append(batch.frame(batch.observe(), batch.decide()))
        if not batch.live[0]:
            break
        batch.step()
    return frames


class Demonstration(NamedTuple):
    """Rows of observations with a teacher's actions, and the steps that were played to gather them."""

    observations: Floats
    actions: Floats
    steps: int


def demonstrate(
    scenario: Scenario,
    teacher: Controller,
    driver: Controller,
    seeds: Floats,
    rows: int,
    rng: np.random.Generator,
) -> Demonstration:
    """Returns observations that `driver` meets, and the teacher's actions there.

    Repeats are dropped before sampling down to `rows`, so a game with few observations keeps even its rarest.
    """
    if isinstance(scenario, CompiledScenario):
        samples, steps = _compiled_samples(scenario, teacher, driver, seeds, rows, rng)
    else:
        samples = python_samples(scenario, teacher, driver, seeds)
        steps = len(samples)
    return Demonstration(*sampled(scenario, samples, rows, rng), steps)


def python_samples(scenario: Scenario, teacher: Controller, driver: Controller, seeds: Iterable[float]) -> Floats:
    """Returns rows of an observation followed by the teacher's actions, from episodes that `driver` plays."""
    frames = [frame for seed in seeds for frame in _python_frames(scenario, driver, teacher, seed)]
    return np.block([[frame.observations, frame.actions] for frame in frames])


def sampled(scenario: Scenario, samples: Floats, rows: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Returns at most so many of the distinct samples, as their observations and their actions."""
    chosen = rng.permutation(np.unique(samples, axis=0))[:rows]
    return chosen[:, : len(scenario.observations)], chosen[:, len(scenario.observations) :]


def _compiled_samples(
    scenario: CompiledScenario,
    teacher: Controller,
    driver: Controller,
    seeds: Floats,
    rows: int,
    rng: np.random.Generator,
) -> tuple[Floats, int]:
    """Returns rows of an observation followed by the teacher's actions, and the steps that `driver` played for them.

    To bound the memory, repeats are dropped whenever there are four times `rows`. If more than twice `rows` remain,
    half of them are kept, and from then on new ones are taken half as often.
    """
    # The teacher works on a copy of the state, because a privileged one writes to it.
    played = Batch(scenario, seeds, driver)
    watched = Batch(scenario, seeds, teacher)
    kept: list[Floats] = []
    share = 1.0
    count = 0
    while played.live.any():
        watched.lanes.state[:] = played.lanes.state
        samples = np.concatenate([watched.observe(), watched.decide()], axis=2)[played.live]
        kept.append(samples[rng.random(samples.shape[:2]) < share])
        count += len(kept[-1])
        if count > 4 * rows:
            kept = [np.unique(np.concatenate(kept), axis=0)]
            if len(kept[0]) > 2 * rows:
                survivors = rng.random(len(kept[0])) < 0.5
                kept = [kept[0][survivors]]
                share /= 2
            count = len(kept[0])
        played.observe()
        played.decide()
        played.step()
    return np.concatenate(kept), int(played.field("steps").sum())
