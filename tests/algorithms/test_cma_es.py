import cmaes
import numpy as np
import pytest

import neuroevo
from tests.support import algorithm_of, tell


def test_cmaes_climbs_at_thousands_of_weights():
    search = algorithm_of("cmaes", params={"layers": [64, 64], "spread": 0.1})
    for _ in range(30):
        tell(search, search.ask().sum(axis=1))
    assert (search.dimensions > 4000, search.favourite().sum() > 10) == (True, True)


def test_on_a_plateau_the_population_stops_growing():
    search = algorithm_of("cmaes", params={"population": 5})
    sizes = []
    for _ in range(400):
        sizes.append(len(search.ask()))
        tell(search, np.zeros(sizes[-1]))
    assert sorted(set(sizes)) == [5, 10, 20, 40, 80]


def test_a_release_of_the_package_that_learns_more_is_refused(monkeypatch):
    usual = cmaes.CMA.tell

    def with_new_state(strategy, solutions):
        usual(strategy, solutions)
        strategy._momentum = 0.9

    monkeypatch.setattr(cmaes.CMA, "tell", with_new_state)
    search = algorithm_of("cmaes")
    with pytest.raises(neuroevo.NeuroevoError, match="keeps state in `_momentum`"):
        tell(search, search.ask().sum(axis=1))
