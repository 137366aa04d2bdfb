import numpy as np

from tests.support import algorithm_of, tell


def test_mutation_keeps_the_better_half():
    search = algorithm_of("mutation", 10)
    asked = search.ask()
    tell(search, np.arange(10))
    assert search.ask()[:5].tolist() == asked[:4:-1].tolist()
