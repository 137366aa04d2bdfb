import moocore
import numpy as np

import neuroevo
from neuroevo.algorithms.nsga2 import by_merit, pareto_ranks
from tests.support import FEW, algorithm_of, statistic, tell


def test_ranks_agree_with_moocore_and_with_their_definition():
    values = np.random.default_rng(0).integers(6, size=(80, 3)).astype(float)
    ranks, dominates = pareto_ranks(values), (values[:, None] >= values).all(2) & (values[:, None] > values).any(2)
    assert ranks.tolist() == moocore.pareto_rank(-values).tolist()
    assert ranks.tolist() == [ranks[beaten_by].max(initial=-1) + 1 for beaten_by in dominates.T]
    assert by_merit(np.array([[0, 9.0], [1, 8], [1.1, 7.9], [5, 5], [9, 0], [0, 0]])).tolist() == [0, 4, 3, 2, 1, 5]


def test_a_front_trades_hits_against_links():
    entry = {"params": {"inputs": "world"}, **FEW}
    run = neuroevo.run({"scenarios": {"gunner": entry}, "algorithm": {"use": "nsga2", "objectives": ["hit", "-links"]}})
    hits = [one.values["hit"] for one in sorted(neuroevo.archive(run.folder), key=lambda one: one.values["links"])]
    assert (len(hits) > 2, hits) == (True, sorted(hits))
    assert statistic(run, "hypervolume")[-1] > statistic(run, "hypervolume")[0]


def test_nsga2_breeds_more_from_better_ranks_and_copies_the_better_parent():
    search = algorithm_of("nsga2", 400, params={"objectives": ["fitness", "x"]})
    search.ask()
    first = search.genealogy().keys
    tell(search, np.arange(400), x=np.arange(400.0))
    search.ask()
    fitter, other = np.searchsorted(first, search.genealogy().parents[200:]).T
    assert ((fitter >= other).all(), np.mean([fitter, other]) > 320) == (True, True)


def test_a_constant_objective_leaves_the_hypervolume_to_the_others():
    search = algorithm_of("nsga2", 10, params={"objectives": ["fitness", "x"]})
    search.ask()
    tell(search, np.arange(10), x=np.full(10, 3.0))
    assert search.statistics()["hypervolume"] == 9
