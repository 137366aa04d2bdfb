"""A run whose folder is held for writing."""

import logging
from dataclasses import asdict, dataclass
from typing import Any

from neuroevo.config.building import new_trainer
from neuroevo.config.experiment import Experiment
from neuroevo.engine.engine import Engine
from neuroevo.runs.failures import keeping_failures
from neuroevo.runs.generation import OnGeneration
from neuroevo.runs.loop import evolve
from neuroevo.runs.recorder import Recorder, training_seconds
from neuroevo.runs.results import results_of
from neuroevo.search.baselines import Baselines, measure_baselines, stored_baselines
from neuroevo.search.trainer import Trainer, WarmStart
from neuroevo.stopwatch import Stopwatch, Timer
from neuroevo.storage.files import write_atomically
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.writer import SHARE_OF_TIME

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    experiment: Experiment
    folder: RunFolder
    checkpoint: dict[str, Any] | None
    """The one that it goes on from, in today's format."""
    warm: dict[str, WarmStart]
    """By population, for a run that has no checkpoint yet."""

    def advance(
        self, engine: Engine, on_generation: OnGeneration | None = None, writing_share: float = SHARE_OF_TIME
    ) -> tuple[str, int]:
        """Evolves until there is a reason to stop. Returns that, and the number of generations in all."""
        config = self.experiment.config
        with keeping_failures(self.experiment, self.folder):
            trainers, recorder = self.load(engine)
            with recorder.recording(config, writing_share):
                reason = evolve(config, trainers, recorder, on_generation)
            recorder.finish(trainers)
        self.folder.mark_finished(reason)
        log.info("Stopped by: %s", reason)
        return reason, recorder.generations

    def load(self, engine: Engine) -> tuple[list[Trainer], Recorder]:
        """A trainer for each population, ready for its next generation, and what records them."""
        experiment = self.experiment
        watch = Stopwatch()
        baselines = self._baselines(engine)
        trainers = [new_trainer(spec, experiment.config, engine, watch, baselines) for spec in experiment.populations]
        seconds_so_far = sum(training_seconds(row) for row in self.folder.timing.read())
        for trainer in trainers:
            if self.checkpoint:
                # A checkpoint holds a population's own seconds only if they were its budget's unit already.
                trainer.task.spending.timer = Timer(seconds_so_far / len(trainers))
                trainer.restore(self.checkpoint["populations"][trainer.name])
                for name, result in results_of(trainer).items():
                    write_atomically(self.folder.path / name, result.content())
            else:
                trainer.start(self.warm.get(trainer.name))
        header = {
            "environment": experiment.environment(),
            "config": experiment.data,
            "baselines": {label: asdict(one) for label, one in baselines.items()},
        }
        recorder = Recorder(self.folder, header, watch, self.checkpoint)
        if self.checkpoint:
            recorder.take_back_finish(trainers)
        log.info("Starting at generation %d, on %s", recorder.generations, header["environment"])
        return trainers, recorder

    def _baselines(self, engine: Engine) -> dict[str, Baselines]:
        baselines = self._recorded_baselines()
        if baselines.keys() != self.experiment.config.scenarios.keys():
            baselines = measure_baselines(self.experiment.problems, engine)
        self.folder.write_summary({label: asdict(one) for label, one in baselines.items()})
        return baselines

    def _recorded_baselines(self) -> dict[str, Baselines]:
        """A generalist's fitness depends on them, so a checkpoint's come before those of a file that can be edited."""
        if not self.checkpoint:
            return {}
        if not self.checkpoint["baselines"]:
            return stored_baselines(self.folder)
        return {label: Baselines(**one) for label, one in self.checkpoint["baselines"].items()}
