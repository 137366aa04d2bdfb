import importlib.util
import linecache
import math
import re
from pathlib import Path

import numpy as np
import pytest

import neuroevo
from neuroevo.compiler import translator
from neuroevo.engine.engine import Engine
from neuroevo.engine.episodes import Request, own_generators, seed_generators
from neuroevo.engine.plain.programs import compile_scenario
from neuroevo.engine.plain.rollout import play_all
from neuroevo.engine.settings import EngineSettings
from neuroevo.networks.layered import layered
from tests.compiler.programs import PROGRAMS

NETWORK = layered([1, 1], [[1.0, 0.0]]).networks()
SEEDS = np.array([0.0, 7.0, 2.0**52 + 12345])
MOST_VALUES = 400


class Collecting(neuroevo.PythonScenario):
    """Its metrics are the numbers that a program yields."""

    name = "collecting"
    observations = actions = ["unused"]
    metrics = tuple(f"value {number}" for number in range(MOST_VALUES))

    def __init__(self, program):
        self.program = program

    def play(self, act, rng):
        values = [float(value) for value in self.program(rng)]
        return {name: values[place] if place < len(values) else -1 for place, name in enumerate(self.metrics)}


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("program", PROGRAMS)
def test_a_program_yields_what_it_yields_in_python(program):
    scenario = Collecting(program)
    compile_scenario(scenario)
    results, unfinished = play_all(scenario, NETWORK, SEEDS, moments=False)
    assert unfinished == []
    for seed, compiled in zip(SEEDS, results[0], strict=True):
        with own_generators():
            seed_generators(seed)
            expected = [float(value) for value in program(np.random.default_rng(int(seed)))]
        assert len(expected) < MOST_VALUES
        np.testing.assert_allclose(compiled[: len(expected) + 1], [*expected, -1], rtol=1e-12, atol=1e-14)


GAME = """import math
import numpy as np
import neuroevo
SPEED = 2
TABLE = [1, 2, 3]
def fall(n):
    return fall(n - 1) if n > 0 else 0
class Game(neuroevo.PythonScenario):
    name = "game"
    observations = actions = metrics = ["score"]
    best = 0
    def play(self, act, rng):
        n = int(rng.integers(1, 4))
        score = SPEED * TABLE[0]
        {}
        return dict(score=score)
"""


def module_with(line):
    file = Path("game.py").resolve()
    file.write_text(GAME.format(line))
    linecache.clearcache()
    module = importlib.util.module_from_spec(importlib.util.spec_from_file_location("game", file))
    exec(compile(file.read_text(), file, "exec"), vars(module))
    return module


def compiled(line):
    game = module_with(line).Game()
    compile_scenario(game)
    return game


def scores(game):
    with Engine(EngineSettings(workers=1)) as engine:
        (outcome,) = engine.evaluate([Request(game, NETWORK, np.arange(8.0), may_use_compiled_play=True)])
    return outcome.metrics["score"][0].tolist()


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("self.best += 1", "Set it at the start of `play`"),
        ("TABLE.append(n)", "Make it inside `play`"),
        ("score = np.linalg.det(np.eye(n))", "`det` is not compiled"),
        ("score = np.sum(np.ones(n), where=True)", "the argument `where`"),
        ("score = len(f'{n}')", "text that is put together"),
        ("numbers = (x for x in TABLE); score = sum(numbers) + sum(numbers)", "Put list"),
        ("print(n)", "does not print"),
    ],
)
def test_what_is_not_compiled_is_named_with_its_line(line, advice):
    with pytest.raises(neuroevo.InputError, match=rf"game.py, line 15: {re.escape(line)}\n.*{advice}"):
        compiled(line)


def test_recursion_is_named_in_the_function_that_has_it():
    with pytest.raises(neuroevo.InputError, match=r"line 7: return fall.*\n.*Use a loop"):
        compiled("score = fall(n)")


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("score = TABLE[n]", "IndexError"),
        ("score = np.zeros((3, 3))[1, -n - 1]", "IndexError"),
        ("score = {1: 5, 2: 6}[n]", "KeyError"),
        ("score = 1 / (n - 2)", "ZeroDivisionError"),
        ("score = math.sqrt(2 - n)", "ValueError"),
        ("act([math.inf if n == 2 else 0])", "not finite"),
    ],
)
def test_an_error_is_pythons_own_with_its_line(line, error):
    with pytest.raises(neuroevo.ScenarioError, match=rf"episode \d: .*{error}.*game.py, line 15"):
        scores(compiled(line))


def test_changing_a_constant_by_a_detour_is_an_error_too():
    with pytest.raises(neuroevo.ScenarioError, match=r"line 15.*\n.*Make it inside `play`"):
        scores(compiled("(TABLE if n == 2 else []).append(1)"))


def test_python_takes_over_where_64_bits_do_not_suffice(caplog):
    game = compiled("score = 10 ** (9 * n) % 7")
    expected = [10 ** (9 * int(np.random.default_rng(seed).integers(1, 4))) % 7 for seed in range(8)]
    with caplog.at_level(neuroevo.errors.NOTICE):
        assert scores(game) == expected
    assert caplog.text.count("played again in Python") == 1


def test_an_episode_that_outgrows_its_lane_is_still_compiled():
    game = compiled("score = sum(np.ones(10**6 if n == 2 else 1)[-1] for _ in range(n))")
    results, unfinished = play_all(game, NETWORK, np.arange(8.0), moments=False)
    assert (unfinished, set(results[0, :, 0])) == ([], {2, 3})


def test_code_is_kept_on_disk_until_the_game_or_a_constant_changes(monkeypatch):
    translations = []
    translate = translator.translate
    monkeypatch.setattr(translator, "translate", lambda rules: translations.append(1) or translate(rules))
    compiled("self.best = math.pi")
    game = compiled("self.best = math.pi")
    game.best = math.e  # As playing it in Python would.
    assert (scores(game)[0], len(translations)) == (2, 1)

    namespace = type(game).play.__globals__
    namespace["SPEED"] = 3
    assert scores(game)[0] == 3
    namespace["TABLE"][0] = 5
    assert scores(game)[0] == 15
    assert scores(compiled("score += 1"))[0] == 3


def test_damaged_code_on_disk_is_made_again():
    compiled("pass")
    (file,) = Path().rglob("*.code")
    file.write_bytes(file.read_bytes()[:-50])
    assert scores(compiled("pass"))[0] == 2
