"""How often equal methods get a winner, and unequal ones do, in simulation."""

from collections.abc import Callable

import numpy as np

from benchmarks.common import print_table
from benchmarks.simulated_seeds import OUTCOMES, Outcome, exact, with_noisy_episodes
from neuroevo.numerics.arrays import Floats
from neuroevo.studies.statistics import winners
from neuroevo.studies.verdicts import verdicts

SIMULATIONS = 4000
SEEDS = (3, 5, 10)
RIVALS = (1, 2, 7)
SWEPT_POINTS = 6


def _in_comparison(scores: Floats) -> list[int]:
    first, *rivals = map(exact, scores)
    return winners(first, rivals)


def _in_sweep(scores: Floats) -> list[int]:
    """The best point is picked by the very scores that are tested, which is the hardest case."""
    best, *others = map(exact, scores[np.argsort(-scores.mean(axis=1))])
    return winners(best, others, tests=len(scores) * len(others) // 2)


def share_with_winner(
    outcome: Outcome,
    seeds: int,
    methods: int,
    simulations: int = SIMULATIONS,
    judge: Callable[[Floats], list[int]] = _in_comparison,
) -> float:
    """Returns the share of comparisons among equal methods in which any winner is named."""
    rng = np.random.default_rng([seeds, methods])
    return float(np.mean([any(judge(scores)) for scores in outcome(rng, (simulations, methods, seeds))]))


def _share_with_noisy_episodes(seeds: int, methods: int) -> float:
    """The episodes add as much variance to a seed's score as there is between seeds."""
    rng = np.random.default_rng([seeds, methods])
    named = []
    for scores in rng.normal(size=(SIMULATIONS // 4, methods, seeds)):
        first, *rivals = with_noisy_episodes(rng, scores, noise=6)
        named.append(any(winners(first, rivals)))
    return float(np.mean(named))


def false_winners() -> None:
    rows = []
    for seeds in SEEDS:
        for rivals in RIVALS:
            shares = [share_with_winner(outcome, seeds, 1 + rivals) for outcome in OUTCOMES.values()]
            shares.append(_share_with_noisy_episodes(seeds, 1 + rivals))
            rows.append([seeds, rivals, *(f"{share:.1%}" for share in shares)])
        swept = [share_with_winner(one, seeds, SWEPT_POINTS, SIMULATIONS // 4, _in_sweep) for one in OUTCOMES.values()]
        rows.append([seeds, f"a sweep of {SWEPT_POINTS}", *(f"{share:.1%}" for share in swept), ""])
    print_table("Equal methods that get a winner", ["seeds", "rivals", *OUTCOMES, "noisy episodes"], rows)


def share_found(gap: float, seeds: int, rivals: int, simulations: int = SIMULATIONS // 8) -> float:
    """Returns how often one rival is found to be worse, if it is so by `gap` standard deviations and the rest equal."""
    scores = np.random.default_rng([seeds, rivals]).normal(size=(simulations, 1 + rivals, seeds))
    scores[:, 1] -= gap
    return float(np.mean([_in_comparison(one)[0] == 1 for one in scores]))


def power() -> None:
    gaps = (1, 2, 3, 5, 10)
    rows = []
    for seeds in (3, 4, 5, 10):
        for rivals in (1, 7):
            rows.append([seeds, rivals, *(f"{share_found(gap, seeds, rivals):.0%}" for gap in gaps)])
    print_table("Real gaps that are found", ["seeds", "rivals", *(f"{gap} sd" for gap in gaps)], rows)


def seeds_to_tell() -> None:
    """Follows the advice of comparisons of five seeds that could not tell, with as many fresh seeds."""
    rng = np.random.default_rng(0)
    rows = []
    for gap in (0.5, 1, 2):
        means = np.array([[gap], [0]])
        advised = []
        found = []
        for scores in rng.normal(means, size=(SIMULATIONS // 16, 2, 5)):
            (verdict,) = verdicts(exact(scores[0]), [exact(scores[1])])
            if verdict.seeds_to_tell:
                advised.append(verdict.seeds_to_tell)
                found.append(_in_comparison(rng.normal(means, size=(2, verdict.seeds_to_tell))) == [1])
        rows.append(
            [f"{gap} sd", *(f"{seeds:.0f}" for seeds in np.quantile(advised, [0.5, 0.1, 0.9])), f"{np.mean(found):.0%}"]
        )
    print_table("Seeds to tell", ["gap", "median advice", "lowest tenth", "highest tenth", "then found"], rows)
