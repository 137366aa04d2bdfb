import numpy as np
import pytest
from scipy import linalg

import neuroevo
from neuroevo.algorithms.contract import Scores
from neuroevo.algorithms.neat_cma.starts import Starts
from neuroevo.algorithms.neat_cma.strategy import Strategy
from neuroevo.engine.agent import Agent
from tests.support import FEW, algorithm_of, history, resumes_exactly, tell


@pytest.mark.parametrize("recurrent", [False, True])
def test_neat_cma_grows_without_changing_behaviour(recurrent):
    rows, search = np.random.default_rng(0).normal(size=(5, 3)), algorithm_of("neat-cma", feed_forward=not recurrent)
    for _ in range(20):
        tell(search, search.ask().links["weight"].reshape(search.population, -1).sum(axis=1))

    def outputs():
        agent = Agent(search.encoding.decode(search.favourite()), "abc", "xy")
        return [agent(row) for row in rows]

    before, size = outputs(), len(search.strategy.mean)
    search._grow(3)
    assert (outputs() == before, len(search.strategy.mean) >= size + 18) == (True, True)


def test_neat_cma_finds_the_hidden_nodes_that_a_task_needs_and_drops_useless_inputs():
    rows, search = np.random.default_rng(0).uniform(-1, 1, (200, 6)), neuroevo.Search(6, 1, "neat-cma")
    for _ in range(900):
        search.tell(-np.mean((search.ask().activate(rows)[:, :, 0] - rows[:, 0] * rows[:, 1]) ** 2, axis=1))
    assert search.best_fitness > -0.01 > -np.var(rows[:, 0] * rows[:, 1])
    genome, _ = neuroevo.load_genome(search.save_best("best.json"))
    used = [sum(source == -1 - index for source, _ in genome.connections) for index in range(6)]
    assert min(used[:2]) > np.mean(used[2:])


def test_neat_cma_resumes_exactly_across_changes_of_topology():
    config = {"scenarios": {"cartpole": FEW}, "algorithm": {"use": "neat-cma", "population": 8}, "generations": 90}
    links = [row["links"] for row in history(resumes_exactly(config).folder)]
    assert len(set(links)) > 1


def test_the_search_goes_on_with_its_best_start():
    starts = Starts(left=2)
    for fitness in (1, 3, 2):
        starts.note(np.full(4, fitness))
        chosen = starts.end({"fitness": fitness}, patience=1)
    assert chosen == {"fitness": 3}


@pytest.mark.parametrize(("luck", "held"), [(0.9, True), (0.1, False)])
def test_steps_are_held_up_under_much_luck_and_then_let_go(luck, held):
    search, steps = algorithm_of("neat-cma", inputs=1, outputs=1, params={"hidden": 0}), []
    for _ in range(40):
        genes = search.ask()
        fitness = -(genes.links["weight"] ** 2) - genes.nodes["bias"] ** 2
        search.tell(Scores(fitness, {}, np.ones(len(fitness), bool), luck))
        steps.append(search.statistics()["step_size"])
    assert (min(steps[:20]) > 0.079, steps[-1] < 0.02) == (held, True)


def test_pruning_leaves_the_distribution_of_the_other_weights_given_that_the_pruned_are_zero():
    rng = np.random.default_rng(0)
    correlation = np.corrcoef(rng.normal(size=(5, 8)))
    mean = rng.normal(size=5)
    scales = rng.uniform(0.5, 2, size=5)
    kept = np.array([True, False, True, True, False])
    strategy = Strategy(mean, scales, root=linalg.sqrtm(correlation), path=np.zeros(5))

    strategy.keep(kept)

    # From the precision matrix, which is another way there than the strategy's.
    precision = np.linalg.inv(correlation * np.outer(scales, scales))
    covariance = np.linalg.inv(precision[np.ix_(kept, kept)])
    assert strategy.mean == pytest.approx(covariance @ (precision @ mean)[kept])
    steps = strategy.steps(np.eye(3))
    assert steps.T @ steps == pytest.approx(covariance)
