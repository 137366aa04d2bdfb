from tests.support import algorithm_of, tell


def test_cmaes_climbs_at_thousands_of_weights():
    search = algorithm_of("cmaes", params={"layers": [64, 64], "spread": 0.1})
    for _ in range(30):
        tell(search, search.ask().sum(axis=1))
    assert (search.dimensions > 4000, search.favourite().sum() > 10) == (True, True)
