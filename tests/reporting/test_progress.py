"""The time that a run is said to have left."""

from neuroevo.config.raw_config import read_config
from neuroevo.reporting.progress import Meter
from neuroevo.runs.generation import Generation, progress_of


def test_the_time_left_follows_the_nearest_limit(capsys):
    def last_line(**limits):
        config = read_config({"scenarios": ["xor"], **limits}).validated()
        meter = Meter()
        meter.seconds_between_lines = 0
        for done in (1, 2, 3):
            seconds = 10.0 * done
            progress = progress_of(config, done, seconds, trainers=[])
            meter.generation(Generation(done - 1, 0, seconds, config.time_limit, {}, {}, progress=progress))
        return capsys.readouterr().err.splitlines()[-1]

    assert last_line(generations=10**6, time_limit=100).endswith("0:01:10 left")
    assert last_line(generations=5, time_limit=100).endswith("0:00:20 left")
