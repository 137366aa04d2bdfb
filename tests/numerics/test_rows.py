import numpy as np
from scipy import stats

from benchmarks import plain_games
from neuroevo.numerics import maths
from neuroevo.numerics.compiler import compiled
from neuroevo.numerics.records import as_rows
from neuroevo.numerics.streams import uniform


@compiled
def _apply(xs, ys, results):
    for row in range(len(xs)):
        x, y, out = as_rows(xs)[row], as_rows(ys)[row], as_rows(results)
        out[7 * row], out[7 * row + 1], out[7 * row + 2] = maths.exp(x), maths.tanh(x), maths.log(abs(x))
        out[7 * row + 3], out[7 * row + 4] = maths.sin_cos(x)
        out[7 * row + 5], out[7 * row + 6] = maths.atan2(y, x), uniform(12345.0, row, abs(x) > 1)


def test_vector_maths_agrees_with_numpy_and_draws_are_uniform():
    rng = np.random.default_rng(1)
    x, y = rng.choice([-1, 1], (2, 2000, 8)) * np.exp(rng.uniform(-20, 6, (2, 2000, 8)))
    results = np.zeros((2000, 7, 8))
    _apply(x, y, results)
    expected = [np.exp(x), np.tanh(x), np.log(abs(x)), np.sin(x), np.cos(x), np.arctan2(y, x)]
    np.testing.assert_allclose(results[:, :6], np.stack(expected, axis=1), rtol=1e-14)
    draws = results[:, 6, 0]
    assert draws.tolist() == [plain_games.uniform(12345, row, int(abs(x[row, 0]) > 1)) for row in range(2000)]
    assert stats.kstest(draws, "uniform").pvalue > 0.01


@compiled
def _powers_and_remainders(xs, ys, results):
    x, y, out = as_rows(xs)[0], as_rows(ys)[0], as_rows(results)
    out[0], out[1], out[2], out[3], out[4], out[5] = x**3, x**-2, abs(x) ** y, 2.0**x, x % y, x % 1


def test_rows_take_powers_and_remainders_as_python_does():
    x, y = np.array([[-2.5, -1, 0.3, 1, 7, 4, -6, 9.25], [2, -0.5, 3, 1.5, -2, 2, 3, 0.5]])
    results = np.zeros((6, 8))
    _powers_and_remainders(x, y, results)
    np.testing.assert_allclose(results, [x**3, x**-2.0, abs(x) ** y, 2**x, x % y, x % 1], rtol=1e-13)
