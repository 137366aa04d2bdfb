import pytest

import neuroevo
from tests.search.witnesses import Levels, LevelsOfError, witnessed_run
from tests.support import FEW, resumes_exactly, statistic


def test_stages_change_the_training_and_validation_uses_the_last():
    stages = [
        {"params": {"max_wind": 0}, "until": {"hit": 0.5}},
        {"params": {"max_wind": 4}, "until": {"generation": 9}},
        {},
    ]
    config = {"scenarios": {"intercept": FEW | {"stages": stages}}, "population": 30, "generations": 12}
    run = resumes_exactly(config)
    reached = statistic(run, "stage")
    assert (reached == sorted(reached), reached[7], reached[8]) == (True, 2, 3)
    assert neuroevo.evaluate(run.champions["intercept"], episodes=32).metrics == run.scores["intercept"][0].metrics
    assert "a new stage begins" in neuroevo.plot("whole", out="plot.svg").read_text()


def levels_in_training(diary):
    return [level for (level,) in diary.met_in_training.values()]


def test_the_algorithm_is_told_of_each_new_stage_before_it_trains_there():
    stages = [
        {"params": {"level": 1}, "until": {"generation": 2}},
        {"params": {"level": 2}, "until": {"result": 0.45}},
        {"params": {"level": 3}},
    ]
    _, diary = witnessed_run(Levels, generations=7, stages=stages)
    assert levels_in_training(diary) == [1, 1, 2, 2, 2, 3, 3]
    assert diary.task_changed_after == [1, 4]


@pytest.mark.parametrize(("game", "mark"), [(Levels, 0.25), (LevelsOfError, 0.75)])
def test_a_mark_is_a_floor_or_where_lower_is_better_a_ceiling(game, mark):
    """The metric is 0.1, 0.2, 0.3 and so on, or 0.9, 0.8, 0.7: either way the third generation passes the mark."""
    stages = [{"params": {"level": 1}, "until": {"result": mark}}, {"params": {"level": 2}}]
    _, diary = witnessed_run(game, generations=5, stages=stages)
    assert levels_in_training(diary) == [1, 1, 1, 2, 2]
