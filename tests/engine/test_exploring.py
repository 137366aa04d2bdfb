"""Games side by side give an explorer what the engine gives a controller."""

import numpy as np
import pytest

import neuroevo
from neuroevo.engine.exploring.compiled_games import CompiledGames
from neuroevo.engine.exploring.probe import levels_of
from tests.support import game, play, seeds_of

GAMES = 8


class Linear:
    """An explorer without noise."""

    def __init__(self, weights):
        self.weights = weights

    def draw(self, observations, allowed, rng):
        return self.weights.T @ observations

    def actions(self, draws):
        return draws


@pytest.mark.parametrize(("name", "params"), [("gunner", {}), ("patrol", {"blue": 3, "red": 2}), ("slime", {})])
def test_episodes_end_as_they_do_in_the_engine(name, params):
    scenario = game(name, **params)
    sizes = [len(scenario.observations), len(scenario.actions)]
    weights = np.random.default_rng(0).normal(size=sizes)
    network = neuroevo.layered(sizes, np.append(weights, np.zeros(sizes[1]))[None], linear_output=True)
    expected = play(scenario, network, GAMES)

    # Each later episode repeats one of the first, so that a lane's reuse is checked too.
    games = CompiledGames(scenario, GAMES, lambda count: np.resize(seeds_of(scenario, GAMES), count))
    experience = games.explore(Linear(weights), 2 * min(scenario.max_steps, 1000), 1, None)
    finals = experience.final_measures[:-1].T
    assert len(finals) >= 2 * GAMES * scenario.agents
    assert experience.episodes == GAMES + len(finals) / scenario.agents
    episodes = np.transpose([expected[measure] for measure in scenario.measures])
    is_same = np.isclose(finals[:, None], episodes).all(axis=2)
    assert is_same.any(axis=0).all()
    assert is_same.any(axis=1).all()


def test_a_held_decision_lasts_several_steps():
    scenario = game("gunner", shots=12)
    games = CompiledGames(scenario, GAMES, lambda count: seeds_of(scenario, count))
    experience = games.explore(Linear(np.zeros((3, 1))), 5, 3, None)
    assert experience.measures[-1, :, 0].tolist() == [0, 3, 6, 9, 0, 3]
    assert experience.steps == 15 * GAMES


@pytest.mark.parametrize(
    ("name", "levels"), [("pong", 3), ("cartpole", 2), ("slime", 2), ("gunner", None), ("patrol", None)]
)
def test_the_probe_finds_the_values_that_a_game_tells_apart(name, levels):
    scenario = game(name)
    assert levels_of(scenario, seeds_of(scenario, 1)[0], np.random.default_rng(0)) == levels
