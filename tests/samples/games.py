"""Users' scenarios, sound and broken, and other code that configs name."""

import ctypes
import itertools
import logging
import math
import os
import random
import signal
import sys
import time
from pathlib import Path

import neat

import neuroevo
from neuroevo.kernels import EpisodeState, Row, any_lane, kernel, lane, uniform


class Guess(neuroevo.PythonScenario):
    """Answer with half of what is shown."""

    class Params(neuroevo.Settings):
        switch: str = ""
        """A file whose presence sets off the subclass's fault."""

    observations, actions, metrics = ["shown"], ["answer"], ["closeness"]
    scripted = {"half": lambda observation: [observation[0] / 2]}

    def play(self, act, rng):
        if self.params.switch and Path(self.params.switch).exists():
            self.misbehave()
        shown = rng.uniform(-1, 1) + 0.01 * random.random()
        return {"closeness": -abs(act([shown])[0] - shown / 2)}


class Raises(Guess):
    def misbehave(self):
        raise RuntimeError("out of sheep")


class DiesOnce(Guess):
    def misbehave(self):
        try:
            Path(self.params.switch).unlink()
        except FileNotFoundError:
            return
        os.kill(os.getpid(), signal.SIGKILL)


class AlwaysDies(Guess):
    def misbehave(self):
        os.kill(os.getpid(), signal.SIGKILL)


class Hangs(Guess):
    def misbehave(self):
        time.sleep(600)


class Logs(Guess):
    def play(self, act, rng):
        logging.getLogger("my.game").info("baa from a worker")
        return super().play(act, rng)


class Exits(Guess):
    def play(self, act, rng):
        sys.exit()


class HoldsTheGil(Guess):
    def play(self, act, rng):
        Path("stuck").touch()
        ctypes.PyDLL(None).sleep(600)


class Sparse(Guess):
    def play(self, act, rng):
        return {"closeness": 0.0}


class Unscripted(Guess):
    scripted = {}


class WrongShape(Guess):
    def play(self, act, rng):
        return {"closeness": act([1, 2])[0]}


class NanMetric(Guess):
    def play(self, act, rng):
        return {"closeness": math.nan}


class NanObservation(Guess):
    def play(self, act, rng):
        return {"closeness": act([math.inf])[0]}


class MisnamedMetric(Guess):
    def play(self, act, rng):
        return {"closenes": 1}


class Clocked(Guess):
    def play(self, act, rng):
        return {"closeness": time.perf_counter()}


class Unscaled(Guess):
    def play(self, act, rng):
        return {"closeness": act([1e6])[0]}


class Overreaching(Guess):
    scripted = {"wild": lambda observation: [7]}


class CountState(EpisodeState):
    total: Row


@kernel
def reset(state, constants):
    state.total = uniform(state.seed, 0, 0)


@kernel
def observe(state, constants, observations):
    observations[0] = state.total


@kernel
def step(state, constants, actions):
    state.total += actions[0]


class Count(neuroevo.CompiledScenario):
    observations, actions, metrics = ["total"], ["add"], ["total"]
    State, max_steps = CountState, 5
    reset, observe, step = reset, observe, step


class CompiledRaises(Count):
    @kernel
    def step(state, constants, actions):
        if any_lane(state.total > 0.9):
            raise ValueError("too high")


class CompiledNan(Count):
    @kernel
    def observe(state, constants, observations):
        observations[0] = state.total / (state.steps - 3)


class PeeksAtLanes(Count):
    @kernel
    def step(state, constants, actions):
        state.total += lane(state, 0).total


class WritesTooMuch(Count):
    @kernel
    def observe(state, constants, observations):
        observations[0] = observations[1] = state.total


class WritesTooLittle(Count):
    observations = ["total", "forgotten"]


class WritesElsewhere(WritesTooLittle):
    @kernel
    def observe(state, constants, observations):
        observations[0] = observations[2] = state.total


def returns_only(metrics):
    return metrics["returns"]


def nan_fitness(metrics):
    return math.nan


def eval_genome(genome, config):
    assert type(genome) is neat.DefaultGenome
    assert type(config) is neat.Config
    network = neat.nn.FeedForwardNetwork.create(genome, config)
    errors = [(network.activate((a, b))[0] - (a != b)) ** 2 for a in (0, 1) for b in (0, 1)]
    return 4 - sum(errors) + 1e-6 * random.random()


class OneShot(neuroevo.Comparator):
    def train(self, task):
        sizes = [len(task.scenario.observations), len(task.scenario.actions)]
        task.submit(neuroevo.layered(sizes, task.rng.normal(size=(1, (sizes[0] + 1) * sizes[1]))), "one draw")


class NeedsScripts(OneShot):
    def check(self, scenario):
        if not scenario.scripted:
            raise neuroevo.InputError("it needs a script.")


class Misfit(neuroevo.Comparator):
    def train(self, task):
        task.submit(neuroevo.layered([40, 1], task.rng.normal(size=(1, 41))))


def draws_slowly(genome, config):
    """Outlasts a Dask worker's heartbeat between seeding and drawing."""
    time.sleep(0.3)
    return random.random()


_calls = itertools.count()


def waits_if_asked(metrics):
    """Holds a run, some generations in, until it is killed."""
    if Path("wait").exists() and next(_calls) > 300:
        time.sleep(0.3)
        Path("waiting").touch()
        time.sleep(600)
    return metrics["steps"]


class Unstorable(neuroevo.Algorithm):
    def ask(self):
        self.generator = random.Random()
        return self.rng.normal(size=(self.population, self.dimensions))

    def tell(self, scores):
        pass


class Auction(neuroevo.PythonScenario):
    observations, actions, metrics, sides = ["price"], ["bid"], ["margin"], 2
    scripted = {"high": lambda _: [1]}

    def play(self, act, rng):
        price = [rng.random()]
        return {"margin": act(price)[0] - act.opponent(price)[0]}
