"""numpy's generators, which draw what they draw in Python from the same seed.

The default generator's distributions are numpy's own C functions.
"""

import math
import operator
from typing import Any

import numpy as np

from neuroevo.compiler.library.arithmetic import NUMBERS
from neuroevo.compiler.library.arrays import (
    SEQUENCES,
    as_array,
    as_shape,
    dtype_of,
    empty,
    need_to_fit,
    operand,
    shape_of_all,
    together,
)
from neuroevo.compiler.library.primitives import (
    Display,
    Model,
    buffer,
    call_c,
    cast,
    each,
    need,
    reads_only,
    refuse,
    replaces,
)

INTEGERS_WRAP = True
LOW_32 = 2**32 - 1
BAD_PARAMETER = "A parameter of the distribution is out of its range."


def drawn(draw: Any, dtype: Any, size: Any, *parameters: Any) -> Any:
    """Returns one draw, or an array of them if there is a size or a parameter is an array."""
    return _drawn(draw, dtype, size, *each(operand, parameters))


def _drawn(draw: Any, dtype: Any, size: Any, *parameters: Any) -> Any:
    shape = shape_of_all(parameters) if size is None else as_shape(size)
    if len(shape) == 0:
        return draw(*parameters)
    for parameter in parameters:
        if isinstance(parameter, np.ndarray):
            need_to_fit(parameter, shape)
    out = empty(shape, dtype)
    for position, items in enumerate(together(shape, parameters)):
        out.cells[position] = cast(dtype, draw(*items))
    return out


class Sampler(Model):
    """What numpy's new generator and its global one have in common. A subclass gives the four kinds of draw."""

    def fraction(self) -> float:
        raise NotImplementedError

    def gaussian(self) -> float:
        raise NotImplementedError

    def up_to(self, highest: int) -> int:
        raise NotImplementedError

    def swap_partner(self, highest: int) -> int:
        """The same, by the method that shuffling uses."""
        raise NotImplementedError

    def distinct(self, population: int, count: int) -> Any:
        raise NotImplementedError

    def random(self, size: Any = None) -> Any:
        return drawn(self.fraction, np.float64, size)

    def standard_normal(self, size: Any = None) -> Any:
        return drawn(self.gaussian, np.float64, size)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        def draw(least: Any, most: Any) -> float:
            width = float(most) - float(least)
            need(0 <= width < math.inf, BAD_PARAMETER)
            return float(least) + width * self.fraction()

        return drawn(draw, np.float64, size, low, high)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        def draw(mean: Any, deviation: Any) -> float:
            need(deviation >= 0, BAD_PARAMETER)
            return float(mean) + float(deviation) * self.gaussian()

        return drawn(draw, np.float64, size, loc, scale)

    def whole_numbers(self, low: Any, high: Any, size: Any, beyond: int) -> Any:
        def draw(least: Any, most: Any) -> int:
            width = operator.sub(operator.sub(int(most), beyond), int(least))
            need(width >= 0, BAD_PARAMETER)
            return int(least) + self.up_to(width)

        return drawn(draw, np.int64, size, 0, low) if high is None else drawn(draw, np.int64, size, low, high)

    def shuffle(self, x: Any) -> None:
        has_rows = isinstance(x, np.ndarray) and x.ndim > 1
        for position in range(len(x) - 1, 0, -1):
            partner = self.swap_partner(position)
            item = x[partner].copy() if has_rows else x[partner]
            x[partner] = x[position]
            x[position] = item

    def permutation(self, x: Any) -> Any:
        array = np.arange(x) if isinstance(x, int | np.integer) else np.array(x)
        self.shuffle(array)
        return array

    @reads_only(Display.OUTERMOST)
    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        population = int(a) if isinstance(a, int | np.integer) else len(a)
        need(population > 0, "There is nothing to choose from.")
        if not replace:
            if p is not None or size is None:
                refuse("`choice` without replacement is compiled with a `size` and without `p`. Draw in a loop.")
            shape = as_shape(size)
            need(math.prod(shape) <= population, "There are too few to choose from.")
            index = self.distinct(population, math.prod(shape)).reshape(shape)
        elif p is None:
            index = self.whole_numbers(population, None, size, 1)
        else:
            index = self._weighted(population, np.array(p, float), size)
        if isinstance(a, int | np.integer):
            return index
        return _item_of(a, index) if size is None else _items_of(a, index)

    def _weighted(self, population: int, chances: Any, size: Any) -> Any:
        bounds = np.cumsum(chances)
        need(len(chances) == population and chances.min() >= 0 and abs(bounds[-1] - 1) < 1e-8, BAD_PARAMETER)
        index = np.searchsorted(bounds / bounds[-1], self.random(size), "right")
        return int(index) if size is None else index


def _item_of(options: Any, index: int) -> Any:
    """Returns an item as it would come out of the array that numpy makes of the options."""
    item = options[index]
    if isinstance(options, np.ndarray):
        return item.copy() if options.ndim > 1 else item
    if isinstance(options, str | dict):
        refuse("`choice` takes a list, a tuple or an array.")
    if isinstance(item, NUMBERS):
        return cast(dtype_of(options), item)
    if isinstance(item, (SEQUENCES, np.ndarray)):
        return as_array(options)[index].copy()
    need(not any(isinstance(other, (NUMBERS, SEQUENCES)) for other in options), "The options are of mixed kinds.")
    return item


def _items_of(options: Any, index: Any) -> Any:
    return as_array(options)[index]


class Generator(Sampler):
    stands_for = np.random.Generator

    def __init__(self, seed: int) -> None:
        self.state = buffer(10)
        self.state[0] = 0  # This gives the buffer its type, and so its size.
        words = _seed_sequence(seed)
        state = each(lambda low: words[low] | (words[low + 1] << 32), (0, 2, 4, 6))
        call_c("pcg_seed", int, self.state, *state)

    def fraction(self) -> Any:
        return call_c("pcg_double", float, self.state)

    def gaussian(self) -> Any:
        return call_c("random_standard_normal", float, self.state)

    def up_to(self, highest: int) -> Any:
        return call_c("random_bounded_uint64", int, self.state, 0, highest, 0, 0)

    def swap_partner(self, highest: int) -> Any:
        return call_c("random_interval", int, self.state, highest)

    def distinct(self, population: int, count: int) -> Any:
        """Floyd's method, and then a shuffle."""
        need(population <= 10_000 or count <= population // 50, "Compiled code draws this many of so many in Python.")
        chosen = np.zeros(count, int)
        for position in range(count):
            highest = population - count + position
            candidate = self.up_to(highest)
            chosen[position] = highest if candidate in chosen[:position] else candidate
        for position in range(count - 1, 0, -1):
            partner = self.up_to(position)
            chosen[partner], chosen[position] = chosen[position], chosen[partner]
        return chosen

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, endpoint: bool = False
    ) -> Any:
        if dtype is not np.int64 and (dtype is not int or size is None):
            refuse("`integers` is compiled for its default dtype. Convert what it gives, as with .astype().")
        numbers = self.whole_numbers(low, high, size, 0 if endpoint else 1)
        return numbers if isinstance(numbers, np.ndarray) else cast(np.int64, numbers)

    def _from_c(self, name: str, kind: Any, is_valid: Any, size: Any, *parameters: Any) -> Any:
        def draw(*given: Any) -> Any:
            need(is_valid(*given), BAD_PARAMETER)
            return call_c("random_" + name, kind, self.state, *each(float, given))

        return drawn(draw, np.float64 if kind is float else np.int64, size, *parameters)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        return self._from_c("exponential", float, lambda scale: scale >= 0, size, scale)

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        return self._from_c("poisson", int, lambda mean: 0 <= mean < 1e18, size, lam)

    def geometric(self, p: Any, size: Any = None) -> Any:
        return self._from_c("geometric", int, lambda chance: 0 < chance <= 1, size, p)

    def beta(self, a: Any, b: Any, size: Any = None) -> Any:
        return self._from_c("beta", float, lambda a, b: a > 0 and b > 0, size, a, b)

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        return self._from_c("gamma", float, lambda shape, scale: shape >= 0 and scale >= 0, size, shape, scale)

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        return self._from_c("lognormal", float, lambda _, sigma: sigma >= 0, size, mean, sigma)

    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._from_c("laplace", float, lambda _, scale: scale >= 0, size, loc, scale)

    def vonmises(self, mu: Any, kappa: Any, size: Any = None) -> Any:
        return self._from_c("vonmises", float, lambda _, kappa: kappa >= 0, size, mu, kappa)

    def triangular(self, left: Any, mode: Any, right: Any, size: Any = None) -> Any:
        return self._from_c("triangular", float, lambda a, b, c: a <= b <= c and a < c, size, left, mode, right)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        workspace = np.zeros(24, int)  # numpy's `binomial_t`, marked as not set up.

        def draw(trials: Any, chance: Any) -> Any:
            need(trials >= 0 and 0 <= chance <= 1, BAD_PARAMETER)
            return call_c("random_binomial", int, self.state, float(chance), operator.index(trials), workspace.cells)

        return drawn(draw, np.int64, size, n, p)


def _seed_sequence(seed: int) -> Any:
    """Returns the eight words of 32 bits that numpy's SeedSequence makes of a seed (O'Neill's seed_seq_fe)."""
    factor = 0x43B0D7E5

    def scrambled(word: int, multiplier: int) -> int:
        nonlocal factor
        word ^= factor
        factor = (factor * multiplier) & LOW_32
        word = (word * factor) & LOW_32
        return word ^ (word >> 16)

    pool = buffer(4)
    for place in range(4):
        pool[place] = scrambled((seed >> (32 * place)) & LOW_32 if place < 2 else 0, 0x931E8875)
    for source in range(4):
        for target in range(4):
            if source != target:
                mixed = (0xCA01F9DD * pool[target] - 0x4973F715 * scrambled(pool[source], 0x931E8875)) & LOW_32
                pool[target] = mixed ^ (mixed >> 16)
    factor = 0x8B51F9DD
    words = buffer(8)
    for place in range(8):
        words[place] = scrambled(pool[place & 3], 0x58F38DED)
    return words


@replaces(np.random.default_rng)
def _default_rng(seed: Any = None) -> Generator:
    if seed is None:
        refuse("A generator without a seed cannot be repeated. Use the `rng` that `play` is given.")
    need(operator.index(seed) >= 0, "A seed is negative.")
    return Generator(operator.index(seed))
