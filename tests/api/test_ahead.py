import psutil

from neuroevo.api import ahead
from neuroevo.config.experiment import prepare
from neuroevo.config.raw_config import read_config
from tests.support import small


def _experiment(**settings):
    return prepare(read_config(small("cartpole", **settings)))


def test_the_helper_gets_the_jobs_that_a_run_needs_and_can_do_them():
    assert ahead._jobs_for(_experiment(algorithm="cmaes", precision="single")) == ["single"]
    jobs = ahead._jobs_for(_experiment(page=True))
    assert jobs == ["double", "breeding", "replay"]
    with ahead._start_helper(jobs) as helper:
        assert helper.wait() == 0


def test_only_a_first_run_with_a_core_to_spare_has_a_helper_and_it_ends_with_the_run(monkeypatch):
    def helpers():
        return [child for child in psutil.Process().children() if ahead.__name__ in child.cmdline()]

    for is_first, workers, expected in ((False, 2, 0), (True, 1, 0), (True, 2, 1)):
        monkeypatch.setattr(ahead, "packing_is_awaited", lambda is_first=is_first: is_first)
        with ahead.compiling_ahead(_experiment(engine={"workers": workers})):
            started = helpers()
        assert len(started) == expected
        assert not any(helper.is_running() for helper in started)
