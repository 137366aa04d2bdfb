"""A run's generations, and why they stop."""

from collections.abc import Sequence

from neuroevo.config.schema import Config
from neuroevo.runs.generation import OnGeneration, report
from neuroevo.runs.recorder import Recorder
from neuroevo.search.trainer import Trainer


def evolve(config: Config, trainers: Sequence[Trainer], recorder: Recorder, callback: OnGeneration | None) -> str:
    """Trains all populations side by side until there is a reason to stop, and returns it."""
    for number in range(recorder.generations, config.generations):
        active = [trainer for trainer in trainers if not trainer.stopped_by]
        if active and config.time_limit and recorder.seconds >= config.time_limit:
            return "time_limit"
        played = [trainer for trainer in active if trainer.train()]
        if not played:
            break
        recorder.record(played)
        if callback and callback(report(number, played, config, recorder.seconds)):
            return "callback"
    return _reason([trainer.stopped_by for trainer in trainers])


def _reason(reasons: Sequence[str | None]) -> str:
    """The run's reason, from those of its populations. It has reached its target only if all of them have."""
    if None in reasons:
        return "generations"
    return next((str(reason) for reason in reasons if reason != "target"), "target")
