"""The tables that spare herding its tests against far fences must change no result."""

import numpy as np
import pytest

from neuroevo.networks.layered import layered, parameter_count
from neuroevo.scenarios.herding.course import BOUNDARY_FENCES, shipped_course
from neuroevo.scenarios.herding.grid import CELLS, grid_constants
from tests.support import game, play

EPISODES = 8


def scattered_course(seed, fences, waypoints):
    """Short fences at all angles, and sheep that start all over the field."""
    rng = np.random.default_rng(seed)
    starts = rng.uniform(0, 300, (fences, 2))
    ends = np.clip(starts + rng.normal(0, 20, (fences, 2)), 0, 300)
    return {
        "start": [[2, 2], [297, 297]],
        "pen": [[140, 140], [170, 170]],
        "fences": np.stack([starts, ends], axis=1).tolist(),
        "waypoints": rng.uniform(2, 297, (waypoints, 2)).tolist(),
    }


def ruling_nothing_out(scenario):
    """Gives the game one group for all inner fences, which is near every cell, and no hidden waypoint."""
    group_starts = [*range(BOUNDARY_FENCES + 1), len(scenario.course.segments())]
    every_group = np.full(CELLS, 2 ** (BOUNDARY_FENCES + 1) - 1)
    tables = dict.fromkeys(("begun_by_column", "begun_by_row", "reaching_column", "reaching_row"), every_group)
    constants = {**scenario.constants(), **tables, "group_starts": group_starts, "hidden_waypoints": 0}
    scenario.constants = lambda: constants
    return scenario


COURSES = {
    "third": 3,
    "no fences": scattered_course(1, fences=0, waypoints=3),
    "scattered": scattered_course(2, fences=30, waypoints=12),
    "more than a set holds": scattered_course(3, fences=100, waypoints=64),
}


@pytest.mark.parametrize("course", COURSES)
def test_the_tables_change_no_episode(course):
    quick = game("herding", course=COURSES[course], inputs="rear", feelers=5)
    thorough = ruling_nothing_out(game("herding", course=COURSES[course], inputs="rear", feelers=5))
    assert quick is not thorough

    # The dog heeds every input, so a wrong one would send the episode another way.
    sizes = [len(quick.observations), len(quick.actions)]
    dog = layered(sizes, np.random.default_rng(0).normal(0, 0.5, (1, parameter_count(sizes))))
    results, expected = (play(scenario, dog, EPISODES) for scenario in (quick, thorough))
    for measure in ("progress", "penned", "steps"):
        assert results[measure].tolist() == expected[measure].tolist()


def test_the_tables_rule_out_most_of_the_third_course():
    course = shipped_course(3)
    tables = {name: table.astype(int) for name, table in grid_constants(course).items()}
    columns = tables["begun_by_column"] & tables["reaching_column"]
    rows = tables["begun_by_row"] & tables["reaching_row"]
    assert np.bitwise_count(rows[:, None] & columns).mean() < 1
    assert np.bitwise_count(tables["hidden_waypoints"]).mean() > 0.75 * len(course.waypoints)
