"""neat-python's `Population`, on our loop."""

import math
import random
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path
from typing import Any, Self, cast

import neat

from neuroevo.algorithms.neat_python.conversion import to_genomes
from neuroevo.compat.neat_settings import config_of, refuse_own_classes
from neuroevo.config.limits import prepare_to_run
from neuroevo.config.problem_setup import Functions
from neuroevo.config.raw_config import read_config
from neuroevo.config.schema import MAX_GENERATIONS
from neuroevo.engine.engine import Engine
from neuroevo.errors import InputError
from neuroevo.runs.code_record import record_code, warn_of_changed_code
from neuroevo.runs.opening import resumed, started
from neuroevo.runs.run import Run
from neuroevo.scenarios.registry import EVAL_GENOMES
from neuroevo.search.function_scorer import GenerationScorer
from neuroevo.settings.plugins import provenance_of_object
from neuroevo.storage.run_folder import RUNS, RunFolder

CRITERIA: dict[str, Callable[..., float]] = {"max": max, "min": min, "mean": neat.math_util.mean}


class _ScriptScorer(GenerationScorer):
    """Hands the function the very objects that the script can see, and lets what it raises reach the script."""

    population: "Population"

    def call(self, genomes: list[Any], config: Any, generation: int) -> None:
        assert self.function
        own = self.population.population
        self.function(list(own.items()), config)
        for key, genome in genomes:
            vars(genome).update(vars(own[key]))


class Population:
    """A replacement for `neat.Population` that keeps a run folder, and resumes exactly.

    Args:
        config: A `neat.Config`, with any activations and aggregations that you have added to it.
        initial_state: Must be None. To start from genomes, see `warm_start` in a config.
        seed: The root of all randomness. By default the config's, or else one drawn from `random`.
        out: The run's folder. By default, a new one in populations/ that is named after the script.

    Attributes:
        population: The genomes that will be scored next, by key.
        species: Their `neat.DefaultSpeciesSet`.
        generation: Their generation's number.
        folder: The run's folder.
    """

    def __init__(
        self, config: Any, initial_state: None = None, seed: int | None = None, *, out: str | Path | None = None
    ) -> None:
        refuse_own_classes(config)
        if initial_state is not None:
            raise InputError("Population takes no initial_state. Use Population.resume, or `warm_start` with run.")
        seed = getattr(config, "seed", None) if seed is None else seed
        if seed is not None:
            random.seed(seed)  # As neat-python does, which a script may rely on.
        folder = RunFolder(Path(out) if out else _free_folder())
        settings = {"name": folder.name[:100], "seed": random.getrandbits(62) if seed is None else abs(seed) % 2**63}
        raw = read_config(settings | {"generations": MAX_GENERATIONS} | config_of(config))
        self._open(config, started(prepare_to_run(raw, _functions(config)), folder, {}))

    @classmethod
    def resume(cls, run: str | Path, config: Any) -> Self:
        """Goes on from a run's newest checkpoint. `run(function, n)` then adds n more generations.

        Args:
            run: The run's folder.
            config: The `neat.Config`. Changes to its rates take effect, and are recorded.
        """
        refuse_own_classes(config)
        settings, population = config_of(config), cls.__new__(cls)
        changes = {f"neat.{key}": value for key, value in settings["neat"].items()} | {"population": config.pop_size}
        changes[f"scenarios.{EVAL_GENOMES}.params"] = settings["scenarios"][EVAL_GENOMES]["params"]
        population._open(config, resumed(RunFolder.open(run), changes, _functions(config)))
        return population

    def _open(self, config: Any, opened: AbstractContextManager[Run]) -> None:
        if not config.no_fitness_termination and config.fitness_criterion not in CRITERIA:
            raise InputError(f"fitness_criterion must be max, min or mean, not {config.fitness_criterion!r}.")
        self.config, self.reporters = config, neat.reporting.ReporterSet()
        self.population: dict[int, Any] = {}
        self.species = neat.DefaultSpeciesSet(config.species_set_config, self.reporters)
        with opened as run:
            self._run, self.folder = run, run.folder.path
            (self._trainer,), self._recorder = run.load(Engine())
        self._scorer = cast(_ScriptScorer, self._trainer.task.scenarios[0].scorer)
        self._scorer.population, self._is_fresh = self, run.checkpoint is None
        self._breed()

    @property
    def generation(self) -> int:
        return self._recorder.generations

    @property
    def best_genome(self) -> Any:
        """The `neat.DefaultGenome` with the highest fitness so far, as it was when it got that. At first, None."""
        if not self._trainer.selector.best.entries:
            return None
        champion = self._trainer.selector.best.champion
        assert champion.saved.network
        (genome,) = to_genomes(champion.saved.network.genes(), [champion.key])
        genome.fitness = champion.score.overall if champion.score.valid else -math.inf
        return genome

    def add_reporter(self, reporter: Any) -> None:
        self.reporters.add(reporter)

    def remove_reporter(self, reporter: Any) -> None:
        self.reporters.remove(reporter)

    def run(self, fitness_function: Callable[[Any, Any], object], n: int | None = None) -> Any:
        """Runs up to `n` more generations, or until `fitness_threshold` is reached. Returns `best_genome`.

        Args:
            fitness_function: Is called as in neat-python, in this process, and sets each genome's `fitness`.
            n: Without it, only the threshold stops the run.
        """
        config, folder = self.config, self._run.folder
        if config.no_fitness_termination and n is None:
            raise InputError("With no_fitness_termination, run needs a number of generations.")
        self._scorer.function = fitness_function
        with folder.writing(), self._recorder.recording(self._run.experiment.config):
            self._note_code(fitness_function)
            for _ in count() if n is None else range(n):
                if self._play():
                    break
        if config.no_fitness_termination:
            self.reporters.found_solution(config, self.generation, self.best_genome)
        return self.best_genome

    def _note_code(self, function: Callable[..., Any]) -> None:
        provenance = provenance_of_object(getattr(getattr(function, "__self__", None), "eval_function", function))
        if not self._is_fresh:
            warn_of_changed_code(self._run.folder, provenance, "results may differ")
        record_code(self._run.folder, provenance)
        self._is_fresh = True

    def _play(self) -> bool:
        """Returns whether the threshold was reached."""
        config, number = self.config, self.generation
        self.reporters.start_generation(number)
        self._refuse_other_genomes()
        self._trainer.train()
        self._recorder.record([self._trainer])
        genomes = self.population.values()
        best = max(genomes, key=lambda genome: genome.fitness)
        self.reporters.post_evaluate(config, self.population, self.species, best)
        reached = not config.no_fitness_termination and (
            CRITERIA[config.fitness_criterion]([genome.fitness for genome in genomes]) >= config.fitness_threshold
        )
        if reached:
            self.reporters.found_solution(config, number, best)
        self._breed(quietly=reached)
        if not reached:
            self.reporters.end_generation(config, self.population, self.species)
        return reached

    def _refuse_other_genomes(self) -> None:
        if list(self.population) != self._trainer.ask().keys.tolist():
            raise InputError("`population` must keep its keys. Change or replace the genomes under those instead.")

    def _breed(self, quietly: bool = False) -> None:
        """Makes the next generation, and shows it as neat-python's objects. An elite stays the same object."""
        old = dict(self.species.species)
        self._score_species()
        asked, algorithm = self._trainer.ask(), self._trainer.algorithm
        networks, keys = asked.networks.networks(), asked.keys.tolist()
        assert networks and asked.genealogy
        genomes = [self.population.get(new.key, new) for new in to_genomes(networks.genes, keys)]
        for genome in genomes:
            genome.fitness = self._scorer.last_fitness.get(genome.key)
        self.population = dict(zip(keys, genomes, strict=True))
        self.species.genome_to_species = dict(zip(keys, asked.genealogy.species.tolist(), strict=True))
        self.species.species = {}
        for ours in algorithm.species.species:  # type: ignore[attr-defined]
            theirs = self.species.species[ours.key] = old.pop(ours.key, None) or neat.species.Species(
                ours.key, ours.created
            )
            theirs.last_improved, theirs.representative, theirs.members = (
                ours.last_improved,
                genomes[ours.representative],
                {},
            )
        for key, species in self.species.genome_to_species.items():
            self.species.species[species].members[key] = self.population[key]
        if quietly:
            return
        for key, species in old.items():
            self.reporters.species_stagnant(key, species)
        if old and all(one.created == self.generation for one in self.species.species.values()):
            self.reporters.complete_extinction()

    def _score_species(self) -> None:
        fitness = [genome.fitness for genome in self.population.values()]
        function = neat.math_util.stat_functions[self.config.stagnation_config.species_fitness_func]
        for species in self.species.species.values():
            members = species.get_fitnesses()
            species.fitness = function(members)
            species.fitness_history.append(species.fitness)
            species.adjusted_fitness = (sum(members) / len(members) - min(fitness)) / max(
                1.0, max(fitness) - min(fitness)
            )


def _functions(config: Any) -> Functions:
    return Functions(scorer_type=_ScriptScorer, neat_config=config)


def _free_folder() -> Path:
    name = Path(getattr(sys.modules["__main__"], "__file__", "run")).stem
    paths = (RUNS / (f"{name}-{number}" if number > 1 else name) for number in count(1))
    return next(path for path in paths if not path.exists())
