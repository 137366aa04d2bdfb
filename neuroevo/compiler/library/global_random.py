"""The `random` module and numpy's global generator, both of which are seeded before each episode."""

import bisect
import math
import operator
import random
from typing import Any

import numpy as np

from neuroevo.compiler.library.primitives import REPLACEMENTS, Model, SharedMethod, buffer, need, reads_only, replaces
from neuroevo.compiler.library.random_numbers import LOW_32, Sampler, drawn

INTEGERS_WRAP = True
WORDS = 624
TOO_WIDE = "Compiled code draws from a range of at most 32 bits here."


class Twister(Model):
    """MT19937 (Matsumoto and Nishimura 1998), which renews each word just before it is used."""

    def __init__(self, key: Any) -> None:
        self.words = words = buffer(WORDS)
        self.position = 0
        words[0] = 19650218
        for place in range(1, WORDS):
            words[place] = (1812433253 * (words[place - 1] ^ (words[place - 1] >> 30)) + place) & LOW_32
        place = 1
        for count in range(2 * WORDS - 1):
            spread = words[place - 1] ^ (words[place - 1] >> 30)
            if count < WORDS:
                words[place] = ((words[place] ^ (spread * 1664525)) + key[count % len(key)] + count % len(key)) & LOW_32
            else:
                words[place] = ((words[place] ^ (spread * 1566083941)) - place) & LOW_32
            place += 1
            if place == WORDS:
                words[0] = words[WORDS - 1]
                place = 1
        words[0] = 0x80000000

    def word(self) -> int:
        place = self.position
        self.position = 0 if place == WORDS - 1 else place + 1
        joined = (self.words[place] & 0x80000000) | (self.words[self.position] & 0x7FFFFFFF)
        far = self.words[place + 397 if place < WORDS - 397 else place + 397 - WORDS]
        word: int = far ^ (joined >> 1) ^ ((joined & 1) * 0x9908B0DF)
        self.words[place] = word
        word ^= word >> 11
        word ^= (word << 7) & 0x9D2C5680
        word ^= (word << 15) & 0xEFC60000
        return word ^ (word >> 18)

    def fraction(self) -> float:
        high = self.word() >> 5
        return ((high << 26) + (self.word() >> 6)) / 2.0**53


def _bit_length(number: int) -> int:
    bits = 0
    while number >> bits:
        bits += 1
    return bits


class Random(Model):
    stands_for = random.Random

    def __init__(self, x: int) -> None:
        self.seed(x)

    def seed(self, a: int) -> None:
        a = abs(operator.index(a))
        self.twister = Twister([a & LOW_32, a >> 32] if a >> 32 else [a])
        self.spare_gaussian: Any = None

    def _below(self, count: int) -> int:
        need(0 < count <= LOW_32, "There is nothing to choose from. Or: " + TOO_WIDE)
        unused_bits = 32 - _bit_length(count)
        while True:
            candidate = self.twister.word() >> unused_bits
            if candidate < count:
                return candidate

    def random(self) -> float:
        return self.twister.fraction()

    def uniform(self, a: Any, b: Any) -> Any:
        return a + operator.sub(b, a) * self.random()

    def randrange(self, start: int, stop: Any = None, step: int = 1) -> int:
        return self.choice(range(start) if stop is None else range(start, stop, step))

    def randint(self, a: int, b: int) -> int:
        return self.randrange(a, b + 1)

    @reads_only()
    def choice(self, seq: Any) -> Any:
        return seq[self._below(len(seq))]

    def shuffle(self, x: Any) -> None:
        for position in range(len(x) - 1, 0, -1):
            partner = self._below(position + 1)
            x[position], x[partner] = x[partner], x[position]

    @reads_only()
    def sample(self, population: Any, k: int) -> Any:
        size = len(population)
        need(isinstance(population, list | tuple | range | str) and 0 <= k <= size, "There are too few to choose from.")
        chosen: list[int] = []
        # Python's own rule for whether to draw from a shrinking pool, or to draw again after a repeat.
        if size <= 21 + (4 ** math.ceil(math.log(k * 3, 4)) if k > 5 else 0):
            pool = list(range(size))
            for count in range(k):
                place = self._below(size - count)
                chosen.append(pool[place])
                pool[place] = pool[size - count - 1]
        while len(chosen) < k:
            place = self._below(size)
            if place not in chosen:
                chosen.append(place)
        return [population[place] for place in chosen]

    @reads_only()
    def choices(self, population: Any, weights: Any = None, *, k: int = 1) -> Any:
        if weights is None:
            return [population[math.floor(self.random() * len(population))] for _ in range(k)]
        bounds = np.cumsum(np.array(weights, float))
        need(len(bounds) == len(population) and 0 < bounds[-1] < math.inf, "The weights do not fit.")
        return [population[bisect.bisect(bounds[:-1], self.random() * bounds[-1])] for _ in range(k)]

    def gauss(self, mu: Any = 0.0, sigma: Any = 1.0) -> Any:
        spare = self.spare_gaussian
        self.spare_gaussian = None
        if spare is not None:
            return mu + float(spare) * sigma
        angle = self.random() * math.tau
        radius = math.sqrt(-2.0 * math.log(1.0 - self.random()))
        self.spare_gaussian = math.sin(angle) * radius
        return mu + math.cos(angle) * radius * sigma

    def normalvariate(self, mu: Any = 0.0, sigma: Any = 1.0) -> Any:
        """Kinderman and Monahan's ratio of uniforms."""
        while True:
            first = self.random()
            second = 1.0 - self.random()
            z = 4 * math.exp(-0.5) / math.sqrt(2.0) * (first - 0.5) / second
            if z * z / 4.0 <= -math.log(second):
                return mu + z * sigma

    def expovariate(self, lambd: Any) -> Any:
        return -math.log(1.0 - self.random()) / lambd


class Legacy(Sampler):
    stands_for = np.random.RandomState

    def __init__(self, seed: int) -> None:
        self.twister = Twister((seed >> 32, seed & LOW_32))
        self.spare_gaussian: Any = None

    def fraction(self) -> float:
        return self.twister.fraction()

    def gaussian(self) -> float:
        """Marsaglia's polar method."""
        spare = self.spare_gaussian
        self.spare_gaussian = None
        if spare is not None:
            return float(spare)
        while True:
            x = 2.0 * self.fraction() - 1.0
            y = 2.0 * self.fraction() - 1.0
            squared = x * x + y * y
            if 0 < squared < 1:
                factor = math.sqrt(-2.0 * math.log(squared) / squared)
                self.spare_gaussian = factor * x
                return factor * y

    def up_to(self, highest: int) -> int:
        need(highest <= LOW_32, TOO_WIDE)
        if highest == 0:
            return 0
        mask = (1 << _bit_length(highest)) - 1
        while True:
            candidate = self.twister.word() & mask
            if candidate <= highest:
                return candidate

    swap_partner = up_to

    def distinct(self, population: int, count: int) -> Any:
        return self.permutation(population)[:count]

    def randint(self, low: Any, high: Any = None, size: Any = None) -> Any:
        return self.whole_numbers(low, high, size, 1)

    def rand(self, *shape: int) -> Any:
        return drawn(self.fraction, np.float64, shape)

    def randn(self, *shape: int) -> Any:
        return drawn(self.gaussian, np.float64, shape)

    random_sample = Sampler.random


@replaces(random.Random)
def _random(x: int, /) -> Random:
    return Random(x)


for (
    _name
) in "seed random uniform randrange randint choice shuffle sample choices gauss normalvariate expovariate".split():  # noqa: SIM905
    REPLACEMENTS[id(getattr(random, _name))] = SharedMethod(Random, getattr(Random, _name))
for (
    _name
) in "random random_sample rand randn standard_normal uniform normal randint choice shuffle permutation".split():  # noqa: SIM905
    REPLACEMENTS[id(getattr(np.random, _name))] = SharedMethod(Legacy, getattr(Legacy, _name))
