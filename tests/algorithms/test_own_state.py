"""A user's algorithm comes back from a checkpoint as it was, or is refused by name at the first one."""

from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from enum import IntEnum

import numpy as np
import pytest

import neuroevo
from neuroevo.algorithms.own_state import packed, unpacked
from neuroevo.storage.checkpoint import decode, encode
from tests.support import promised, small


def through_a_checkpoint(state):
    return unpacked(decode(encode({"state": packed(state)}))["state"])


@pytest.mark.parametrize(
    "value",
    [
        (1, (2.5, "a"), [None, True]),
        np.float32(0.1),
        np.float64(0.1),
        np.uint8(200),
        np.True_,
        np.arange(6, dtype=np.float16).reshape(2, 3),
        np.array(3.0),
        float("inf"),
        10**30,
        defaultdict(list, {1: [2]}),
        Counter("aab"),
        OrderedDict(b=1, a=2),
        deque([1, 2], maxlen=2),
        {(0, 1): 2.0, 3: "x"},
        {"$array": "0.npy", "$type": "tuple"},
    ],
    ids=repr,
)
def test_a_value_keeps_its_type(value):
    assert repr(through_a_checkpoint({"value": [value]})["value"][0]) == repr(value)


def test_what_was_shared_stays_shared():
    weights = np.zeros((3, 2))
    log = [1]
    state = through_a_checkpoint({"column": weights[::-1, 1], "all": weights, "log": log, "within": {"log": log}})
    state["all"][0] = 7
    state["log"].append(2)
    assert state["column"].tolist() == [0, 0, 7]
    assert state["within"]["log"] == [1, 2]


def holding_itself():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "named"),
    [
        ({1, 2}, "`kept.inner` holds a set"),
        (namedtuple("Pair", "x y")(1, 2), "`kept.inner` holds a Pair"),
        (IntEnum("Phase", "early late").late, "holds a Phase"),
        (defaultdict(lambda: 1), "a defaultdict with a function"),
        (np.ma.array([1]), "holds a MaskedArray"),
        (np.array([None]), "an array of objects"),
        (holding_itself(), "`kept` holds a container that holds itself"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_cannot_come_back_is_named(value, named):
    with pytest.raises(neuroevo.InputError, match=named):
        packed({"kept": {"inner": value}})


class Restless(neuroevo.Algorithm):
    """It changes all that it is given and may change."""

    def start(self):
        self.mean = np.zeros(self.dimensions)
        self.step = np.float32(0.7)
        self.wins = defaultdict(int)
        self.is_warming_up = True

    def ask(self):
        (rng,) = self.rng.spawn(1)
        step = 2 if hasattr(self, "is_warming_up") else self.step
        self.samples = rng.normal(self.mean, step, (self.population, self.dimensions))
        return self.samples

    def tell(self, scores):
        winner = int(scores.fitness.argmax())
        self.wins[winner] += 1
        self.mean = self.samples[winner] * len(self.wins) / 10
        self.step *= np.float32(0.9)
        self.population += 1
        vars(self).pop("is_warming_up", None)


class Retuned(Restless):
    def tell(self, scores):
        self.params = self.params.model_copy()


def test_an_algorithm_that_resizes_its_population_resumes_exactly():
    config = small("cartpole", algorithm=f"{__name__}:Restless", neat={})
    neuroevo.run(config | {"generations": 3}, out="stopped")
    neuroevo.resume("stopped", settings={"generations": 6})
    assert promised("stopped") == promised(neuroevo.run(config, out="whole").folder)


def test_an_algorithm_that_replaces_its_settings_is_told_so():
    with pytest.raises(neuroevo.InputError, match="has replaced its `params`"):
        neuroevo.run(small("cartpole", algorithm=f"{__name__}:Retuned", neat={}))


class Flagged(Restless):
    """As it would have been written for release 2."""

    class Params(neuroevo.Algorithm.Params):
        population: int | None = None
        rate: float = 1

    fixed_params = ("layers", "rate")
    sizes_its_population = True
    chooses_episodes = True
    uses_neat_section = True


def test_release_2s_flags_on_a_subclass_still_work(caplog):
    config = {"scenarios": ["cartpole"], "algorithm": f"{__name__}:Flagged", "population": 7, "generations": 1}
    run = neuroevo.run(config | {"neat": {"elitism": 3}})
    stored = (run.folder / "config.yaml").read_text()
    assert "episodes: auto" in stored
    assert "  population: 7" in stored
    assert "no effect" not in caplog.text
    with pytest.raises(neuroevo.InputError, match=r"algorithm\.rate cannot change"):
        neuroevo.resume(run.folder, settings={"algorithm.rate": 2})
