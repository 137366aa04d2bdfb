from dataclasses import replace

import numpy as np
import pytest
from scipy import linalg

import neuroevo
from neuroevo.algorithms.contract import Scores
from neuroevo.algorithms.neat_cma.decay import decay_factor
from neuroevo.algorithms.neat_cma.plan import Plan
from neuroevo.algorithms.neat_cma.starts import Starts
from neuroevo.algorithms.neat_cma.step_limits import limited_steps
from neuroevo.algorithms.neat_cma.strategy import Strategy
from neuroevo.engine.agent import Agent
from tests.support import FEW, algorithm_of, history, promised, resumes_exactly, tell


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
    rows = np.random.default_rng(0).uniform(-1, 1, (200, 6))
    search = neuroevo.Search(6, 1, "neat-cma", budget=900 * 28)
    while search.progress is None or search.progress < 1:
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


def told(search, fitness_of, generations, **facts):
    """Trains on a function of the weights. A fact of the scores may be a function of the generation."""
    for generation in range(generations):
        weights = search.ask().links["weight"].reshape(search.population, -1)
        now = {name: fact(generation) if callable(fact) else fact for name, fact in facts.items()}
        search.tell(Scores(fitness_of(weights), {}, np.ones(len(weights), bool), **now))
    return search


def bowl(weights):
    return -np.sum((weights - 1) ** 2, axis=1)


def chance(seed):
    rng = np.random.default_rng(seed)
    return lambda weights: rng.normal(size=len(weights))


LINEAR = {"hidden": 0, "grow": 0, "biases": False}
NOISY = Plan(luck=0.9, overall_luck=0.9, episodes_each=8, generations=500)


def settled_steps(plan, first, weights=3):
    scales = np.full(weights, first)
    for _ in range(200):
        scales = limited_steps(scales, spread=0.1, least_step=None, plan=plan, is_plateau=False)
    return scales


@pytest.mark.parametrize(
    ("plan", "first", "last"),
    [
        (NOISY, 0.01, 0.16),
        (replace(NOISY, episodes_each=1), 0.01, 0.01),
        (replace(NOISY, episodes_each=1, generations=100), 0.01, 0.16),
        (replace(NOISY, luck=0.7, episodes_each=100), 0.01, 0.01),
        (Plan(luck=0.1), 0.01, 0.01),
        (Plan(luck=0.1), 5.0, 0.2),
        (replace(NOISY, progress=1.0), 0.01, 0.048),
        (Plan(luck=0.1, progress=1.0), 5.0, 0.06),
        (replace(NOISY, progress=0.1, affordable=2e6), 0.01, 0.4),
        (replace(NOISY, progress=0.1, affordable=2e6, overall_luck=0.6), 0.01, 0.16),
        (replace(NOISY, progress=1.0, affordable=2e6), 0.01, 0.12),
        (replace(NOISY, progress=0.1, affordable=4e5), 0.01, 0.16),
    ],
)
def test_steps_are_widened_under_much_luck_and_let_down_at_the_end_of_a_budget(plan, first, last):
    assert settled_steps(plan, first) == pytest.approx(last)


@pytest.mark.parametrize(
    ("plan", "weights", "least"),
    [
        (Plan(luck=0.1, progress=0.2), 50, 0.03),
        (Plan(luck=0.1, progress=0.2), 400, 0.015),
        (Plan(luck=0.1, progress=1.0), 50, 0.009),
        (Plan(luck=1e-30, progress=0.2), 50, 0.001),
        (Plan(luck=0.1), 50, 0.001),
    ],
)
def test_steps_cannot_collapse_in_a_game_with_luck_until_its_budget_runs_out(plan, weights, least):
    assert settled_steps(plan, 1e-6, weights) == pytest.approx(least)


def test_the_plan_keeps_the_luck_of_the_whole_run_apart_from_recent_luck():
    plan = Plan()
    for luck in [0.2] * 300 + [0.8] * 300:
        plan = plan.after(Scores(np.zeros(4), {}, np.ones(4, bool), luck=luck, episodes=6), may_be_bold=True)
    assert (plan.overall_luck, plan.luck, plan.luck_of_one) == pytest.approx((0.5, 0.8, 0.96), rel=1e-4)


@pytest.mark.parametrize(
    ("plan", "width", "factor"),
    [
        (Plan(generations=500), 5, 1),
        (replace(NOISY, episodes_each=1), 5, 3),
        (replace(NOISY, episodes_each=1), 0.5, 1),
        (NOISY, 5, 0.4),
        (replace(NOISY, generations=50), 5, 3),
        (replace(NOISY, episodes_each=1, progress=1.0), 5, 0.3),
    ],
)
def test_decay_is_strong_only_on_wide_weights_that_the_scores_can_hold(plan, width, factor):
    assert decay_factor(plan, width) == pytest.approx(factor)


@pytest.mark.parametrize(
    ("luck", "budget", "bold", "is_repelled"),
    [(0.9, 2e6, True, True), (0.9, 4e5, True, False), (0.5, 2e6, True, False), (0.9, 2e6, False, False)],
)
def test_the_worse_half_moves_the_mean_only_where_a_large_budget_meets_much_luck(luck, budget, bold, is_repelled):
    def mean_after(order_of_worse_half):
        params = LINEAR | {"population": 8, "decay": 0, "bold": bold}
        search = algorithm_of("neat-cma", inputs=6, outputs=1, params=params)
        search.plan = Plan(luck=luck, overall_luck=luck)
        fitness = np.array([8.0, 7, 6, 5, *order_of_worse_half])
        return told(search, lambda _: fitness, 1, luck=luck, progress=0.1, affordable=budget).strategy.mean

    assert np.allclose(mean_after([1, 2, 3, 4]), mean_after([4, 3, 2, 1])) != is_repelled


@pytest.mark.parametrize(("budget", "is_reliable"), [(20_000, True), (1_000_000, False)])
def test_with_a_small_budget_the_mean_follows_the_expected_score_and_not_the_better_half(budget, is_reliable):
    rng = np.random.default_rng(0)

    def race(weights):
        """Full haste scores 3% more if it arrives, but fails in 30% of the episodes."""
        haste = np.clip(0.5 + weights[:, 0] / 4, 0, 1)
        arrives = rng.random(len(haste)) > 0.3 * haste
        return arrives * (1 + 0.03 * haste)

    search = algorithm_of("neat-cma", inputs=2, outputs=1, params=LINEAR | {"population": 32})
    told(search, race, 200, luck=0.6, progress=0.1, affordable=budget)
    assert (search.favourite().links["weight"][0] < 0) == is_reliable


@pytest.mark.parametrize("fitness", [[3.0] * 4, [0.0] * 4, [-1e308, 1e308, 1e308, 0.0]])
def test_a_proportional_update_stays_put_on_a_plateau_and_finite_on_huge_scores(fitness):
    strategy = Strategy.around(np.zeros(3), np.ones(3))
    z = strategy.draw(4, mirrored=False, rng=np.random.default_rng(0))
    strategy.update(z, np.array(fitness), mirrored=False, proportionality=1.0)
    assert np.isfinite(strategy.mean).all()
    assert np.allclose(strategy.mean, 0) == (min(fitness) == max(fitness))


def test_decay_keeps_weights_from_growing_by_chance():
    def size_with(decay):
        search = algorithm_of("neat-cma", inputs=40, outputs=1, params=LINEAR | {"decay": decay})
        return np.abs(told(search, chance(0), 500, luck=0.9).strategy.mean).mean()

    assert size_with(2) < size_with(0) / 2


@pytest.mark.parametrize(("luck", "share"), [(0.0, 1.0), (1.0, 1 / 11)])
def test_the_more_luck_the_more_slowly_the_favourite_follows_the_mean(luck, share):
    search = told(algorithm_of("neat-cma", inputs=4, outputs=1, params=LINEAR), chance(0), 199, luck=luck)
    before = search.favourite().links["weight"]
    told(search, chance(1), 1, luck=luck)
    moved = search.favourite().links["weight"] - before
    assert moved == pytest.approx(share * (search.strategy.mean - before), rel=1e-3)


def test_a_larger_budget_gets_more_networks_and_larger_ones():
    small, large = (
        told(algorithm_of("neat-cma", inputs=6, outputs=1), chance(0), 2, progress=0.001, affordable=episodes)
        for episodes in (4_000, 1_000_000)
    )
    assert (small.population, large.population) == (16, 64)
    assert (len(small.topology.nodes), len(large.topology.nodes)) == (2, 11)


@pytest.mark.parametrize(
    ("luck", "budget", "population"),
    [(0.8, 5e6, 96), (0.8, 21e6, 396), (0.8, 1e10, 1024), (0.0, 21e6, 128)],
)
def test_with_luck_a_huge_budget_buys_networks_instead_of_episodes(luck, budget, population):
    search = algorithm_of("neat-cma", inputs=2, outputs=1, params=LINEAR)
    told(search, chance(0), 2, luck=luck, progress=0.001, affordable=budget)
    assert search.ask().size == population


@pytest.mark.parametrize(("progress", "step", "is_pruned"), [(0.7, 0.01, True), (0.55, 0.01, False), (0.7, 0.1, False)])
def test_pruning_waits_for_the_end_of_the_budget_and_for_fine_steps(progress, step, is_pruned):
    wanted = np.array([1, 0, 1, 0, 0])
    search = algorithm_of("neat-cma", inputs=5, outputs=1, params=LINEAR | {"grow": None})
    told(search, lambda weights: -np.sum((weights - wanted) ** 2, axis=1), 39, progress=0.0, affordable=1.0)
    search.strategy.scales = np.full(5, step)
    search.strategy.mean = wanted + 0.001
    search.plan = replace(search.plan, progress=progress)
    assert len(search.ask().links) == (2 if is_pruned else 5) * search.population


def test_a_run_on_a_budget_is_resumed_exactly_before_and_after_its_first_nodes_and_while_it_anneals():
    entry = {"params": {"inputs": "world"}, "test_episodes": 2}
    config = {"scenarios": {"gunner": entry}, "algorithm": "neat-cma", "budget": {"steps": 60_000}}
    whole = neuroevo.run(config | {"checkpoints": {"keep_every": 1}}, out="whole", workers=1)
    assert whole.generations > 80  # So it played one episode a network, for the sake of more generations.
    for generation in (0, 1, whole.generations * 3 // 4):
        branch = neuroevo.resume("whole", from_generation=generation, out=f"from-{generation}", workers=1)
        assert promised(branch.folder) == promised("whole")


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
