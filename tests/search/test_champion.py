import numpy as np
import pytest

import neuroevo
from tests.support import FEW, history, promised, small

pytestmark = pytest.mark.usefixtures("without_final_plot")


def test_of_equals_the_earlier_stays_champion():
    search = neuroevo.Search(2, 1, "random", population=5)
    outputs = []
    for _ in range(3):
        search.ask()
        search.tell(np.ones(5))
        outputs.append(search.best([0.1, 0.2])[0])
    assert len(set(outputs)) == 1


def test_test_episodes_decide_nothing_and_validation_episodes_only_the_champion():
    def run(name, **changes):
        return neuroevo.run(small(scenarios={"cartpole": FEW | {"normalise": True} | changes}), out=name).folder

    first, more_tests, more_checks = run("a"), run("b", test_episodes=7), run("c", validation_episodes=5)
    assert promised(first) == promised(more_tests)
    assert [row["mean"] for row in history(first)] == [row["mean"] for row in history(more_checks)]


@pytest.mark.parametrize("budget", [700, 900, 1100])
def test_the_last_validation_is_within_the_budget(budget):
    config = small(scenarios={"cartpole": FEW | {"validation_episodes": 200}}, candidates=1, generations=99)
    assert budget - 280 < history(neuroevo.run(config | {"budget": budget}).folder)[-1]["episodes"] <= budget


@pytest.mark.parametrize(("distance", "stopped_by"), [(1000, "target"), (0.001, "generations")])
def test_where_lower_is_better_a_target_is_a_ceiling(distance, stopped_by):
    config = small(scenarios=["boxes"], encoding="hyperneat", generations=2, target={"error": distance})
    assert neuroevo.run(config).stopped_by == stopped_by
