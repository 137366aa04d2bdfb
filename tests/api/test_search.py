import numpy as np
import pytest

import neuroevo

pytestmark = pytest.mark.usefixtures("without_final_plot")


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
