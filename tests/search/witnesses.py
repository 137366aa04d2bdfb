"""A user's algorithm and games that write down what they meet, so that tests see a search from outside."""

from dataclasses import dataclass, field

import numpy as np

import neuroevo

POPULATION = 4
IN_THIS_PROCESS = {"backend": "threads", "workers": 1}


@dataclass
class Diary:
    """What the algorithm and the games of one run have seen."""

    generation: int = -1
    """The last that was asked for."""
    in_training: bool = False
    """Whether that one has yet to be told."""
    met_in_training: dict = field(default_factory=dict)
    """By generation, the set of what the game noted."""
    task_changed_after: list = field(default_factory=list)

    def note(self, what):
        if self.in_training:
            self.met_in_training.setdefault(self.generation, set()).add(what)


diary = Diary()


def answer_of(generation):
    """What that generation's networks answer to an observation of 0. Each answers less than the one before."""
    return 0.9 - 0.1 * generation


def generation_of(answer):
    return round((answer_of(0) - answer) / 0.1)


class Countdown(neuroevo.Algorithm):
    """Proposes networks whose answer tells their generation."""

    def ask(self):
        diary.generation += 1
        diary.in_training = True
        return np.full((self.population, self.dimensions), np.arctanh(answer_of(diary.generation)))

    def tell(self, scores):
        diary.in_training = False

    def task_changed(self):
        diary.task_changed_after.append(diary.generation)


class Outbid(neuroevo.PythonScenario):
    """The higher answer wins. It notes its opponent's generation."""

    observations = ["nothing"]
    actions = ["bid"]
    metrics = ["margin"]
    sides = 2
    scripted = {"high": lambda _: [1]}

    def play(self, act, rng):
        (ours,) = act([0])
        (theirs,) = act.opponent([0])
        diary.note(generation_of(theirs))
        return {"margin": ours - theirs}


class Levels(neuroevo.PythonScenario):
    """Its metric rises from one generation of `Countdown` to the next. It notes its level."""

    class Params(neuroevo.Settings):
        level: int = 0

    observations = ["nothing"]
    actions = ["answer"]
    metrics = ["result"]

    def result(self, answer):
        return 1 - answer

    def play(self, act, rng):
        diary.note(self.params.level)
        return {"result": self.result(act([0])[0])}


class LevelsOfError(Levels):
    """Its metric falls instead, and lower is better."""

    higher_is_better = False

    def result(self, answer):
        return answer


def witnessed_run(game, generations, **entry):
    """Runs `Countdown` on the game, and returns the run's result and its diary."""
    global diary
    diary = Diary()
    counts = {"episodes": 4, "validation_episodes": 16, "test_episodes": 2}
    config = {
        "scenarios": {"game": {"use": f"{__name__}:{game.__name__}", **counts, **entry}},
        "algorithm": f"{__name__}:Countdown",
        "population": POPULATION,
        "generations": generations,
        "engine": IN_THIS_PROCESS,
    }
    return neuroevo.run(config), diary
