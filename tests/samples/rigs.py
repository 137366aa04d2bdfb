"""Simulators that really raise, segfault and hang."""

import ctypes
import logging
import os
import random
import signal
import subprocess
from pathlib import Path

import gymnasium
import neat
import numpy as np

import neuroevo
from neuroevo.kernels import EpisodeState, Row, any_lane, kernel, uniform

FAULTS = ("raise", "segfault", "hang")


def commit(fault):
    if fault == "raise":
        raise RuntimeError("the rig jammed")
    if fault == "segfault":
        ctypes.string_at(0)
    if fault == "exit":
        os._exit(3)
    if fault == "hang":
        ctypes.PyDLL(None).sleep(600)  # It holds the GIL, so no thread of this process can step in.


def fault_for(rate, faults, *causes):
    """The fault that these numbers bring about, always the same, or None."""
    dice = random.Random(repr(causes))
    return dice.choice(faults) if dice.random() < rate else None


class Rig(neuroevo.PythonScenario):
    """Answer with half of what is shown. Whether it fails depends on the episode and on the answer."""

    class Params(neuroevo.Settings):
        rate: float = 0.01
        faults: list[str] = list(FAULTS)
        diary: str = ""
        """A file that gets each fault, and the id of a program that is started just before it."""

    observations = ["shown"]
    actions = ["answer"]
    metrics = ["closeness"]
    scripted = {"half": lambda observation: [observation[0] / 2]}

    def fault(self, shown, answer):
        return fault_for(self.params.rate, self.params.faults, shown, answer)

    def play(self, act, rng):
        shown = rng.uniform(-1, 1)
        (answer,) = act([shown])
        fault = self.fault(shown, answer)
        if fault and self.params.diary:
            program = subprocess.Popen(["sleep", "600"])
            with Path(self.params.diary).open("a") as diary:
                print(fault, program.pid, file=diary)
        commit(fault)
        return {"closeness": -abs(answer - shown / 2)}


class BadEpisodes(Rig):
    """An episode fails whoever plays it."""

    def fault(self, shown, answer):
        return fault_for(self.params.rate, self.params.faults, shown)


class Cliff(Rig):
    def fault(self, shown, answer):
        return self.params.faults[0] if answer > 0.5 else None


class EachItsOwn(Rig):
    def fault(self, shown, answer):
        return {-0.8: "raise", 0.4: "segfault", 0.8: "hang"}.get(round(answer, 9))


class Hiccups(Rig):
    """Each fault happens only the first time, and leaves its process broken."""

    is_broken = False

    def fault(self, shown, answer):
        assert not Hiccups.is_broken
        fault = super().fault(shown, answer)
        seen = Path(f"seen-{shown}-{answer}")
        if not fault or seen.exists():
            return None
        seen.touch()
        Hiccups.is_broken = True
        return fault


class KilledOnce(Rig):
    """SIGKILL reaches the process that plays, and later the worker that started it, once each."""

    def fault(self, shown, answer):
        for switch, victim in (("kill-player", os.getpid()), ("kill-worker", os.getppid())):
            try:
                Path(switch).unlink()
            except FileNotFoundError:
                continue
            os.kill(victim, signal.SIGKILL)


class Chatty(Rig):
    def play(self, act, rng):
        logging.getLogger("my.rig").info("valves open")
        return super().play(act, rng)


class Duel(Rig):
    sides = 2

    def play(self, act, rng):
        shown = rng.uniform(-1, 1)
        (ours,) = act([shown])
        (theirs,) = act.opponent([shown])
        if fault_for(self.params.rate, ["raise"], shown, ours, theirs):
            raise RuntimeError(f"{ours} against {theirs} at a rate of {self.params.rate}")
        return {"closeness": ours - theirs}


def eval_genome(genome, config):
    (answer,) = neat.nn.FeedForwardNetwork.create(genome, config).activate([1])
    commit(fault_for(0.4, ["raise", "segfault"], answer, random.random()))
    return answer


class RigEnv(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-1, 1, (1,))
    action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.np_random.uniform(-1, 1, 1).astype(np.float32), {}

    def step(self, action):
        commit(fault_for(0.2, ["raise", "segfault"], float(action[0]), self.np_random.random()))
        return action, float(action[0]), True, False, {}


gymnasium.register("RigEnv-v0", RigEnv, max_episode_steps=1)


class DialState(EpisodeState):
    draw: Row
    total: Row


class Dial(neuroevo.CompiledScenario):
    """Turning it up fails in the episodes with the highest draws."""

    observations = ["draw"]
    actions = ["turn"]
    metrics = ["total", "draw"]
    State = DialState
    max_steps = 1

    @kernel
    def reset(state, constants):
        state.draw = uniform(state.seed, 0, 0)

    @kernel
    def observe(state, constants, observations):
        observations[0] = state.draw

    @kernel
    def step(state, constants, actions):
        state.total += actions[0]
        is_turned_up = (actions[0] > 0) & (state.done == 0)
        if any_lane(is_turned_up & (state.draw > 0.9)):
            raise ValueError("the dial came off")
        if any_lane(is_turned_up & (state.draw > 0.8)):
            actions[2**40] = 0.0
        while any_lane(is_turned_up & (state.draw > 0.75)):
            state.total += 1.0


class Ledge(neuroevo.PythonScenario):
    """Plain Python that compiles. An answer of 0.4 raises, and one of 0.8 loops for ever."""

    observations = ["shown"]
    actions = ["answer"]
    metrics = ["height"]

    def play(self, act, rng):
        height = act([rng.uniform(-1, 1)])[0]
        while height > 0.6:
            height += 1e-3 * rng.random()
        if height > 0.2:
            raise ValueError("too high")
        return {"height": height}
