import numpy as np

from tests.support import algorithm_of, tell


def test_novelty_archives_the_odd_one_out():
    search = algorithm_of("novelty", 25, params={"behaviour": ["x"], "neighbours": 3})
    search.ask()
    tell(search, -np.arange(25), x=np.append(np.linspace(0, 1, 24), 9))
    assert search.archive().values.tolist() == [[9]]
