import numpy as np
import pytest

import neuroevo


def test_search_keeps_each_recurrent_networks_state_and_refuses_a_wrong_tell():
    search = neuroevo.Search(2, 1, population=11, neat={"feed_forward": False, "num_hidden": 2})
    networks, rows = search.ask(), np.random.default_rng(0).normal(size=(11, 3, 2))
    steps = [networks.activate(rows) for _ in range(3)]
    networks.reset([4])
    again = networks.activate(rows)
    assert ((again[4] == steps[0][4]).all(), (again[5] == steps[0][5]).any()) == (True, False)
    with pytest.raises(neuroevo.InputError, match=r"length 11, one per network, not shape \(10,\)"):
        search.tell(np.zeros(10))
    search.tell(np.arange(11) == 7)
    best = search.best
    assert [best(rows[7, 2]) for _ in steps] == [step[7, 2].tolist() for step in steps]


ROWS = np.random.default_rng(0).normal(size=(5, 2))


def outputs_of(search):
    return search.ask().activate(ROWS)[:, :, 0]


@pytest.mark.parametrize("algorithm", ["neat", "neat-cma", "cmaes", "mutation"])
@pytest.mark.parametrize("has_asked", [False, True])
def test_a_search_that_is_saved_before_its_first_tell_keeps_its_warm_start(algorithm, has_asked):
    source = neuroevo.Search(2, 1, population=8, seed=5)
    source.tell(outputs_of(source).sum(axis=1))
    search = neuroevo.Search(2, 1, algorithm, population=8, warm_start=str(source.save_best("source.json")))
    if has_asked:
        search.ask()
    loaded = neuroevo.Search.load(search.save("search.npz"))
    assert outputs_of(loaded).tolist() == outputs_of(search).tolist()
    assert outputs_of(loaded)[0] == pytest.approx([source.best(row)[0] for row in ROWS])


@pytest.mark.parametrize(
    "algorithm",
    [
        {"use": "novelty", "behaviour": ["x"]},
        {"use": "map-elites", "behaviour": {"x": [-1, 1]}},
        {"use": "nsga2", "objectives": ["fitness", "x"]},
    ],
    ids=lambda entry: entry["use"],
)
def test_a_refused_tell_changes_nothing(algorithm):
    careful = neuroevo.Search(2, 1, algorithm, population=8)
    careless = neuroevo.Search(2, 1, algorithm, population=8)
    for _ in range(3):
        outputs = outputs_of(careful)
        assert outputs_of(careless).tolist() == outputs.tolist()
        with pytest.raises(neuroevo.InputError, match="'x' is not a metric"):
            careless.tell(-outputs[:, 0])
        for search in (careful, careless):
            search.tell(outputs[:, 0], {"x": outputs[:, 1]})
    assert careless.save("careless.npz").read_bytes() == careful.save("careful.npz").read_bytes()


@pytest.mark.parametrize(("budget", "progress"), [(None, None), (100, 0.2), ({"steps": 1000}, 0.6)])
def test_a_search_counts_what_it_is_told_against_its_budget(budget, progress):
    search = neuroevo.Search(dimensions=3, algorithm="pgpe", population=10, budget=budget)
    for _ in range(2):
        search.tell(search.ask().weights.sum(axis=1), steps=300)
        search = neuroevo.Search.load(search.save("search.npz"))
    assert search.progress == progress


def test_a_search_refuses_a_budget_that_it_cannot_count():
    with pytest.raises(neuroevo.InputError, match="cannot time your loop"):
        neuroevo.Search(dimensions=3, algorithm="pgpe", budget={"seconds": 5})
    search = neuroevo.Search(dimensions=3, algorithm="pgpe", budget={"steps": 1000})
    for steps in (None, -1, [1, 2]):
        with pytest.raises(neuroevo.InputError, match="total for this generation"):
            search.tell(search.ask().weights.sum(axis=1), steps=steps)
    assert search.progress == 0
