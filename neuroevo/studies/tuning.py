"""A search for settings, on Optuna. It never plays a test episode."""

import json
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from neuroevo.config.building import new_trainer
from neuroevo.config.dotted import flattened
from neuroevo.config.experiment import Experiment
from neuroevo.config.limits import prepare_to_run
from neuroevo.config.raw_config import RawConfig
from neuroevo.config.schema import MAX_GENERATIONS, Span
from neuroevo.config.unused import warn_of_unused
from neuroevo.engine.engine import Engine
from neuroevo.errors import InputError, missing_extra
from neuroevo.numerics.seeds import Split, derive_seed
from neuroevo.runs.generation import progress_of
from neuroevo.runs.warm_start import warm_starts
from neuroevo.search.baselines import measure_baselines
from neuroevo.search.hall_of_fame import HallOfFame
from neuroevo.settings.yaml_file import dump_yaml
from neuroevo.storage.files import csv_text, json_text, write_atomically
from neuroevo.studies.finished_run import identity_of
from neuroevo.studies.runner import OnProgress
from neuroevo.studies.trial import trial_name

try:
    import optuna
except ImportError:
    raise missing_extra("`tune`", "tune") from None

MOST_TRIALS = 10_000
CHECKS = 5
"""A trial's progress is compared with the earlier trials' so many times."""
FIRST_TRIALS = 6
"""So many trials are drawn at random, before the sampler begins to learn."""
_MEASURING_KEYS = ("seed", "budget", "generations", "validation_episodes")
_VARIATION: dict[str, Any] = {
    "neat.weight_init_stdev": Span(low=0.1, high=2.0),
    "neat.weight_mutate_power": Span(low=0.02, high=1.0),
    "neat.bias_mutate_power": Span(low=0.01, high=0.5),
    "neat.weight_replace_rate": [0, 0.005, 0.02],
    "neat.node_add_prob": Span(low=0.01, high=0.3),
}
_SPECIES = {"neat.survival_threshold": Span(low=0.1, high=0.5), "neat.target_species": Span(low=2, high=12)}
_WEIGHTS = {"algorithm.spread": Span(low=0.05, high=2.0), "algorithm.layers": [[], [4], [16]]}
RANGES: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("neat", "neat-python", "novelty"), _VARIATION | _SPECIES),
    **dict.fromkeys(("map-elites", "nsga2"), _VARIATION),
    "neat-cma": {"algorithm.spread": Span(low=0.02, high=1.0), "algorithm.population": Span(low=8, high=128)},
    "cmaes": _WEIGHTS | {"algorithm.population": Span(low=8, high=128)},
    "cma-mae": _WEIGHTS,
    "pgpe": {
        "algorithm.radius": Span(low=0.2, high=10.0),
        "algorithm.layers": [[], [16], [32, 32]],
        "algorithm.population": Span(low=16, high=256),
    },
    "mutation": _WEIGHTS | {"algorithm.power": Span(low=0.02, high=1.0), "algorithm.rate": Span(low=0.05, high=1.0)},
    "random": _WEIGHTS,
}


@dataclass(frozen=True)
class Tuning:
    """What `tune` returns.

    Attributes:
        settings: The best trial's changes, by dotted key. It is empty if the config's own settings won.
        validation: Its champion's fitness on the validation episodes. Being the best of many, it is a little lucky.
            A run that reaches its `target` gets a bonus for the budget that it has left.
        config: The YAML file that has those settings.
        trials: For each trial its number, `state`, `validation` and settings.
    """

    settings: dict[str, Any]
    validation: float
    config: Path
    trials: list[dict[str, Any]]

    def to_frame(self) -> Any:
        """The trials, as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.trials)

    def _repr_html_(self) -> str:
        return str(self.to_frame().to_html(index=False, float_format="{:z.6g}".format))


class Tuner:
    """Each trial is a function of those before it, so a search that was killed goes on as it would have."""

    def __init__(self, raw: RawConfig, trials: int) -> None:
        self._raw = raw
        self._count = trials
        self._experiment = prepare_to_run(raw)
        if not 1 <= trials <= MOST_TRIALS:
            raise InputError(f"The trials must be from 1 to {MOST_TRIALS:,}, not {trials}.")
        if len(self._experiment.populations) > 1:
            raise InputError(f"{raw.source}: `tune` takes one population. Tune each scenario in a config of its own.")
        self._ranges: dict[str, Any] = self._experiment.config.tune or self._usual_ranges()
        self._check_ranges()
        self._limits = self._shared_limits()

    def _check_ranges(self) -> None:
        """Tries every choice, and both ends of every span."""
        experiments = [self._experiment]
        for key, choices in self._ranges.items():
            if key.rpartition(".")[2] in _MEASURING_KEYS or key.startswith("budget.") or ".params." in key:
                message = f"{key} changes what is measured or spent, so trials could not be compared."
                raise self._raw.error("tune", message)
            values = choices if isinstance(choices, list) else [choices.low, choices.high]
            experiments += [prepare_to_run(self._raw.changed({key: value})) for value in values]
        warn_of_unused(experiments)

    def _shared_limits(self) -> dict[str, Any]:
        """Where trials differ in what a generation costs, they all get the episodes of the config as it stands."""
        config = self._experiment.config
        if config.budget:
            return {"budget": config.budget.model_dump()}
        if not any(key.endswith(("population", "episodes", "algorithm")) for key in self._ranges):
            return {}
        (spec,) = self._experiment.populations
        training = spec.build(config.seed).population * sum(one.episodes(Split.TRAIN) for one in spec.problems)
        validation = config.candidates * sum(one.episodes(Split.VALIDATION) for one in spec.problems)
        return {"budget": config.generations * (training + validation), "generations": MAX_GENERATIONS}

    def _usual_ranges(self) -> dict[str, Any]:
        """A scenario's own setting would hide the shared one, so then that is the one to vary."""
        (spec,) = self._experiment.populations
        if spec.algorithm.use not in RANGES:
            raise self._raw.error("tune", f"give ranges for {spec.algorithm.name}, as {{algorithm.KEY: [1, 2, 4]}}.")
        own = dict(flattened(self._raw.data["scenarios"].get(spec.name, {})))
        ranges = {}
        for key, choices in RANGES[spec.algorithm.use].items():
            is_hidden = key in own or "algorithm.use" in own
            ranges[f"scenarios.{spec.name}.{key}" if is_hidden else key] = choices
        return ranges

    def run(self, folder: Path, engine: Engine, report: OnProgress) -> Tuning:
        identity = [identity_of(self._experiment), repr(self._ranges)]
        record = folder / "trials" / f"{trial_name('tuning', settings=identity)}.json"
        done: list[dict[str, Any]] = json.loads(record.read_bytes())["trials"] if record.exists() else []
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        study = optuna.create_study(direction="maximize", pruner=optuna.pruners.MedianPruner(FIRST_TRIALS // 2, 1))
        for number in range(self._count):
            report("Tuning", number, self._count)
            if number < len(done):
                study.add_trial(self._restored(done[number]))
            else:
                done.append(self._trial(study, number, engine))
                write_atomically(record, json_text({"version": 1, "trials": done}))
        report("Tuning", self._count, self._count)
        return self._result(folder, done[: self._count])

    def _distribution(self, key: str) -> Any:
        span = self._ranges[key]
        if isinstance(span, list):
            return optuna.distributions.CategoricalDistribution(range(len(span)))
        log = 0 < 10 * span.low <= span.high if span.log is None else span.log
        is_whole = isinstance(span.low, int) and isinstance(span.high, int) and span.high > 1
        kind = optuna.distributions.IntDistribution if is_whole else optuna.distributions.FloatDistribution
        return kind(span.low, span.high, log=log)

    def _settings(self, drawn: dict[str, Any]) -> dict[str, Any]:
        """Optuna draws a choice's index. A number from a span is rounded to three digits, for a readable config."""
        settings = {}
        for key, value in drawn.items():
            if isinstance(self._ranges[key], list):
                settings[key] = self._ranges[key][value]
            else:
                settings[key] = type(value)(float(f"{value:.3g}"))
        return settings

    def _restored(self, stored: dict[str, Any]) -> Any:
        return optuna.trial.create_trial(
            state=optuna.trial.TrialState[stored["state"].upper()],
            value=stored["curve"][-1],
            params=stored["drawn"],
            distributions={key: self._distribution(key) for key in stored["drawn"]},
            intermediate_values=dict(enumerate(stored["curve"])),
        )

    def _trial(self, study: Any, number: int, engine: Engine) -> dict[str, Any]:
        seed = derive_seed("tuning", self._experiment.config.seed, number) % 2**32
        with warnings.catch_warnings(action="ignore"):
            study.sampler = optuna.samplers.TPESampler(n_startup_trials=FIRST_TRIALS, seed=seed)
            varied = self._ranges if number else {}  # The first trial is the config as it stands.
            trial = study.ask({key: self._distribution(key) for key in varied})
        experiment = prepare_to_run(self._raw.changed(self._limits | self._settings(trial.params)))
        curve = []
        for step, value in enumerate(_progress(experiment, engine)):
            curve.append(value)
            trial.report(value, step)
            if step < CHECKS - 1 and trial.should_prune():
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                return {"drawn": trial.params, "state": "pruned", "curve": curve}
        study.tell(trial, curve[-1])
        return {"drawn": trial.params, "state": "complete", "curve": curve}

    def _result(self, folder: Path, done: list[dict[str, Any]]) -> Tuning:
        trials = [
            {"trial": number, "state": one["state"], "validation": one["curve"][-1], **self._settings(one["drawn"])}
            for number, one in enumerate(done)
        ]
        best = max((one for one in done if one["state"] == "complete"), key=lambda one: one["curve"][-1])
        columns = list(trials[-1])
        rows = [[one.get(column) for column in columns] for one in trials]
        write_atomically(folder / "trials.csv", csv_text([columns, *rows]))
        settings = self._settings(best["drawn"])
        data = self._raw.changed(self._limits | settings).portable()
        write_atomically(folder / "best.yaml", dump_yaml({key: value for key, value in data.items() if key != "tune"}))
        return Tuning(settings, best["curve"][-1], folder / "best.yaml", trials)


def _progress(experiment: Experiment, engine: Engine) -> Iterator[float]:
    """Runs the experiment without a folder, and gives its merit after each of CHECKS equal shares of it."""
    (spec,) = experiment.populations
    config = experiment.config
    baselines = measure_baselines(spec.problems, engine) if spec.wirings else {}
    trainer = new_trainer(spec, config, engine, baselines=baselines)
    trainer.start(warm_starts(experiment).get(spec.name))

    def spent() -> float:
        return progress_of(config, trainer.generations, trainer.task.spending.total.seconds, [trainer])

    for check in range(1, CHECKS + 1):
        with threadpool_limits(1, "blas"):
            while not trainer.stopped_by and spent() < check / CHECKS:
                trainer.train()
            if check == CHECKS or trainer.stopped_by:
                trainer.finish()
        yield _merit(trainer.selector.best, spent())


def _merit(best: HallOfFame, spent: float) -> float:
    """The champion's fitness on validation. Reaching a target adds a bonus, which is larger the sooner it came."""
    fitness = best.champion.score.overall
    if not best.on_target:
        return fitness
    return fitness + (1 - spent) * max(abs(fitness), 1)
