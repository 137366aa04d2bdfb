import neuroevo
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
