from dataclasses import replace

import numpy as np
import pytest

import neuroevo
from neuroevo.config.named import problem_named
from neuroevo.engine import episodes
from neuroevo.engine.episodes import Request
from neuroevo.engine.plain import notices
from neuroevo.engine.plain.programs import compile_scenario
from neuroevo.errors import NOTICE
from neuroevo.networks.layered import layered, parameter_count
from tests.support import ROOT, promised

GAMES = ROOT / "examples" / "plain_games"
RELAY = f"{__name__}:Relay"


class Relay(neuroevo.PythonScenario):
    """A match whose episodes ask for their agents and sides in an order of their own."""

    class Params(neuroevo.Settings):
        turns: int = 12

    name = "relay"
    agents = 3
    sides = 2
    observations = ["place", "noise"]
    actions = ["push"]
    metrics = ["place", "won"]

    def __init__(self, params=None):
        super().__init__(params)
        self.scripted = {"peek": self.peek}

    def peek(self, _observation):
        return [self.place / 3]

    def play(self, act, rng):
        self.place = 0
        for _ in range(rng.integers(1, self.params.turns)):
            agent = rng.integers(3)
            if rng.random() < 0.6:
                self.place += act([self.place, 50 + rng.normal()], agent)[0]
            else:
                self.place -= act.opponent([-self.place, 50], agent)[0]
        return {"place": self.place, "won": self.place > 0}


def networks_for(scenario, count, seed=0):
    sizes = [len(scenario.observations), 3, len(scenario.actions)]
    return layered(sizes, 0.3 * np.random.default_rng(seed).normal(size=(count, parameter_count(sizes))))


def assert_same_as_python(scenario, networks, episode_count, monkeypatch):
    request = Request(scenario, networks, np.arange(episode_count) + 0.0, list(range(len(networks))), moments=True)
    expected = request()
    compile_scenario(scenario)
    monkeypatch.delattr(episodes, "_play_python")
    np.testing.assert_allclose(replace(request, may_use_compiled_play=True)(), expected, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("name", sorted(file.stem for file in GAMES.glob("*.py")))
def test_the_example_games_score_as_in_python(name, monkeypatch):
    scenario = problem_named(f"{GAMES / name}.py:{name.capitalize()}", {}).scenario
    assert_same_as_python(scenario, networks_for(scenario, 3).networks(), 2, monkeypatch)


@pytest.mark.parametrize(("count", "episode_count", "single"), [(25, 2, False), (2, 45, False), (9, 2, True)])
def test_each_agent_of_each_side_has_its_own_memory(count, episode_count, single, monkeypatch):
    scenario = Relay()
    networks = replace(networks_for(scenario, count), recurrent=True).in_precision(single)
    scenario.opponent = replace(networks_for(scenario, 1, seed=1), recurrent=True).networks()
    assert_same_as_python(scenario, networks, episode_count, monkeypatch)


@pytest.mark.parametrize("recurrent", [False, True])
def test_agents_that_are_not_declared_get_pythons_scores(recurrent):
    scenario = Relay()
    scenario.agents = 1
    request = Request(scenario, replace(networks_for(scenario, 9), recurrent=recurrent).networks(), np.arange(2.0))
    request = replace(request, names=list(range(9)))
    expected = request()
    compile_scenario(scenario)
    np.testing.assert_allclose(replace(request, may_use_compiled_play=True)(), expected)


@pytest.mark.parametrize("opponent", ["peek", "idle"])
def test_an_opposing_script_is_compiled_with_the_game(opponent, monkeypatch):
    scenario = Relay()
    scenario.opponent = opponent
    assert_same_as_python(scenario, networks_for(scenario, 4).networks(), 3, monkeypatch)


def config(workers=1, backend="auto", generations=4, **keys):
    stages = [{"params": {"turns": 5}, "until": {"generation": 2}}, {}]
    entry = {"use": RELAY, "opponent": "self", "normalise": True, "stages": stages, "test_episodes": 4, **keys}
    engine = {"workers": workers, "backend": backend}
    return {"scenarios": {"relay": entry}, "population": 12, "generations": generations, "engine": engine}


def test_a_run_is_the_same_compiled_on_other_workers_and_after_a_resume():
    def history(run):
        return (run.folder / "history.csv").read_bytes()

    python = neuroevo.run(config(), out="python")
    compiled = neuroevo.run(config(2, "processes", compile=True), out="compiled")
    assert history(compiled) == history(python)
    neuroevo.run(config(2, generations=1, compile=True), out="resumed")
    assert promised(neuroevo.resume("resumed", settings={"generations": 4}).folder) == promised(compiled.folder)


def test_a_slow_run_says_once_that_it_could_be_compiled(monkeypatch, caplog):
    monkeypatch.setattr(notices, "SLOW_SECONDS", 0)
    monkeypatch.setattr(notices, "_games_tried", set())
    with caplog.at_level(NOTICE):
        neuroevo.run(config(generations=2, compile=True), out="compiled")
        assert "compile: true" not in caplog.text
        neuroevo.run(config(generations=2), out="python")
    assert caplog.text.count("Add `compile: true`") == 1


def test_compile_is_refused_for_a_game_that_is_not_plain_python():
    with pytest.raises(neuroevo.InputError, match="`compile` is for a PythonScenario"):
        neuroevo.run({"scenarios": {"pong": {"compile": True}}})
