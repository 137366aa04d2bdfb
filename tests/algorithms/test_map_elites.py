import numpy as np
import pytest

import neuroevo
from tests.support import algorithm_of, invoke, statistic, tell

GRID = {"use": "map-elites", "behaviour": ["x", "y"], "cells": 16}


@pytest.mark.parametrize("algorithm", [{"use": "novelty", "behavior": ["x", "y"], "archive_size": 50}, GRID])
def test_the_hard_maze_is_solved_and_any_member_can_be_used(algorithm):
    run = neuroevo.run({"scenarios": ["maze"], "algorithm": algorithm, "target": {"solved": 1}, "budget": 250_000})
    members = neuroevo.archive(run.folder)
    assert run.stopped_by == "target"
    assert len(members) == 50 if algorithm is not GRID else len(members) == 256 * statistic(run, "coverage")[-1] > 100
    member = members[len(members) // 2]
    assert {name: neuroevo.evaluate(member.controller).metrics[name].mean for name in "xy"} == pytest.approx(
        member.values
    )
    assert "class Controller" in neuroevo.export(member.controller, out="member.py").read_text()
    assert neuroevo.replay(member.controller, out="member.png").exists()
    assert member.controller in invoke("archive", run.folder).stdout
    assert "the archive" in neuroevo.plot(run.folder, out="plot.svg").read_text()


def test_a_lucky_episode_does_not_hold_a_cell():
    search, rng = algorithm_of("map-elites", params={"behaviour": {"x": [0, 1]}, "cells": 2}), np.random.default_rng(0)
    for generation in range(60):
        search.ask()
        tell(search, rng.normal(0, 0.1, 40) + 100 * (np.arange(40) == 3) * (generation == 0), x=np.full(40, 0.2))
    assert search.archive().fitness.max() < 5


def test_a_cell_goes_to_its_fittest():
    search = algorithm_of("map-elites", params={"behaviour": {"x": [0, 1]}, "cells": 2})
    search.ask()
    tell(search, np.arange(40), x=np.tile([0.2, 0.8], 20))
    assert sorted(search.archive().fitness) == [38, 39]
