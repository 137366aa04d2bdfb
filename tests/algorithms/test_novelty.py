import numpy as np

from tests.support import algorithm_of, tell


def test_novelty_archives_the_odd_one_out():
    search = algorithm_of("novelty", 25, params={"behaviour": ["x"], "neighbours": 3})
    search.ask()
    tell(search, -np.arange(25), x=np.append(np.linspace(0, 1, 24), 9))
    assert search.archive().values.tolist() == [[9]]


def test_a_full_archive_drops_the_members_that_lie_closest_to_others():
    search = algorithm_of("novelty", 25, params={"behaviour": ["x"], "neighbours": 1, "archive_size": 2})
    for outlier in (100, 50, 51):
        search.ask()
        tell(search, np.zeros(25), x=np.append(np.zeros(24), outlier))
    assert 100 in search.archive().values
    assert len(search.archive().values) == 2
