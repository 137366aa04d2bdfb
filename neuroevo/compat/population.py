"""neat-python's `Population`, with a run folder."""

import logging
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from weakref import WeakValueDictionary

import neat

from neuroevo.algorithms.neat_python.watching import networks_built
from neuroevo.compat.newcomers import copy_of, has_newcomers, settle
from neuroevo.compat.optional_folder import OptionalFolder
from neuroevo.compat.own_classes import is_standard, refuse_other_configs
from neuroevo.compat.population_folder import Outcome, PopulationFolder
from neuroevo.compat.population_state import ScriptObjects
from neuroevo.compat.reproduction import Reproduction, take_over
from neuroevo.compat.script_generators import restore_generators, seed_run
from neuroevo.compat.species_set import new_species_set
from neuroevo.errors import InputError, ScenarioError

log = logging.getLogger(__name__)
CRITERIA: dict[str, Callable[..., float]] = {"max": max, "min": min, "mean": neat.math_util.mean}
Folder = PopulationFolder | OptionalFolder
FitnessFunction = Callable[[Any, Any], object]
_populations: "WeakValueDictionary[int, Population]" = WeakValueDictionary()


class BadSetting(InputError, RuntimeError):
    """It is a RuntimeError too, because that is what neat-python raises."""


class BadFitness(ScenarioError, RuntimeError):
    """It is a RuntimeError too, because that is what neat-python raises."""


class Population(neat.Population):
    """A replacement for `neat.Population` that keeps a run folder, and resumes exactly.

    Args:
        config: A `neat.Config`. Changes to it take effect in the next breeding, and are recorded.
        initial_state: The `(population, species, generation)` to start from. The species may be None.
        seed: The root of all randomness. By default the config's, or else one drawn from `random`.
        out: The run's folder. By default, a new one in populations/ that is named after the script.

    Attributes:
        population: The genomes that will be scored next, by key. You may change or replace them.
        species: Their `neat.DefaultSpeciesSet`.
        generation: Their generation's number.
        reproduction: The `neat.DefaultReproduction` that breeds them.
        best_genome: The genome with the highest fitness so far, as it was when it got that. At first, None.
        folder: The run's folder.
    """

    population: dict[int, Any]
    generation: int
    best_genome: Any

    # These have defaults, since a script's subclass may not call this constructor.
    _run_folder: Folder | None = None
    _run_seed = 0
    _is_reporting_end = False

    def __init__(
        self,
        config: Any,
        initial_state: tuple[dict[int, Any], Any, int] | None = None,
        seed: int | None = None,
        *,
        out: str | Path | None = None,
    ) -> None:
        refuse_other_configs(config)
        if seed is None:
            seed = getattr(config, "seed", None)
        self._set_up(config, seed_run(seed))
        if initial_state is not None:
            self._adopt_state(*initial_state)
        self._run_folder = self._new_run_folder(out)
        if initial_state is None:
            self._create_first_generation()

    @classmethod
    def resume(cls, run: str | Path, config: Any) -> Self:
        """Goes on from a run's newest checkpoint. `run(function, n)` then adds n more generations.

        `random` and `numpy.random` are put back as they were then.

        Args:
            run: The run's folder.
            config: The `neat.Config`. Changes to its rates take effect, and are recorded.
        """
        refuse_other_configs(config)
        folder = PopulationFolder.resume(run, config)
        population = cls.__new__(cls)
        population._set_up(config, folder.seed)
        population._continue_from(folder)
        return population

    def _set_up(self, config: Any, seed: int) -> None:
        """Makes everything but the genomes and the folder."""
        if config.fitness_criterion in CRITERIA:
            self.fitness_criterion = CRITERIA[config.fitness_criterion]
        elif not config.no_fitness_termination:
            raise BadSetting(f"fitness_criterion must be max, min or mean, not {config.fitness_criterion!r}.")
        self.config = config
        self.reporters = neat.reporting.ReporterSet()
        self.species = new_species_set(config, self.reporters)
        self.generation = 0
        self.best_genome = None
        self._run_seed = seed

        stagnation = config.stagnation_type(config.stagnation_config, self.reporters)
        if is_standard(config, "reproduction_type"):
            self.reproduction = Reproduction(config.reproduction_config, self.reporters, stagnation, seed)
        else:
            self.reproduction = config.reproduction_type(config.reproduction_config, self.reporters, stagnation)
        _populations[id(self)] = self

    def _new_run_folder(self, out: str | Path | None) -> Folder:
        return PopulationFolder.start(out, self.config, self._run_seed)

    def _create_first_generation(self) -> None:
        self._create_genomes()
        self.species.speciate(self.config, self.population, self.generation)

    def _create_genomes(self) -> None:
        config = self.config
        self.population = self.reproduction.create_new(config.genome_type, config.genome_config, config.pop_size)

    def _adopt_state(self, population: dict[int, Any], species_set: Any, generation: int) -> None:
        self.population = population
        self.generation = generation
        if species_set is None:
            self.species.speciate(self.config, population, generation)
        else:
            self.species = species_set
            self.species.reporters = self.reporters
        take_over(self.reproduction, population, self.config.genome_config)

    def _continue_from(self, folder: PopulationFolder) -> None:
        self._run_folder = folder
        last = folder.last_generation()
        if last is None:
            self._create_first_generation()
            return

        state, fitness = last
        self.generation = state["generation"]
        self.population = self._script_objects().restore(state, fitness)
        self.best_genome = folder.champion()
        take_over(self.reproduction, self.population, self.config.genome_config)
        script = state["script"]  # It is None in the checkpoints of earlier releases.
        if script:
            restore_generators(script["generators"])
        if not (script and script["is_solved"]):
            self._advance_generation()

    @cached_property
    def folder(self) -> Path | None:
        """The run's folder."""
        return self._own_folder().location(self._script_objects())

    def _own_folder(self) -> Folder:
        if self._run_folder is None:
            self._run_folder = OptionalFolder(self._run_seed)
        return self._run_folder

    def _script_objects(self) -> ScriptObjects:
        return ScriptObjects(self.config, self.reproduction, self.species, self.generation)

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle leaves the folder behind, and gets a new one when it runs."""
        state = vars(self) | {"_run_folder": None}
        state.pop("folder", None)
        return state

    def run(self, fitness_function: FitnessFunction, n: int | None = None) -> Any:
        """Runs up to `n` more generations, or until `fitness_threshold` is reached. Returns `best_genome`.

        Args:
            fitness_function: Is called as in neat-python, in this process, and sets each genome's `fitness`.
            n: Without it, only the threshold stops the run.
        """
        if self.config.no_fitness_termination and n is None:
            raise BadSetting("With no_fitness_termination, run needs a number of generations.")
        _populations[id(self)] = self
        folder = self._own_folder()
        folder.hold(self._script_objects(), fitness_function)
        try:
            played = 0
            while n is None or played < n:
                if self._score_generation(fitness_function, folder):
                    break
                self._advance_generation()
                played += 1
        finally:
            folder.release()
        if self.config.no_fitness_termination:
            self.reporters.found_solution(self.config, self.generation, self.best_genome)
        return self.best_genome

    def _score_generation(self, fitness_function: FitnessFunction, folder: Folder) -> bool:
        """Has the script score its genomes, and reports and records them. Returns whether they reach the threshold."""
        self.reporters.start_generation(self.generation)
        self._speciate_newcomers()
        with folder.timing("evaluate"), networks_built() as built:
            self._call_fitness_function(fitness_function)
        self._speciate_newcomers()
        for genome in self.population.values():
            self._check_fitness(genome)
        best = max(self.population.values(), key=lambda genome: genome.fitness)

        is_solved = False
        try:
            self.reporters.post_evaluate(self.config, self.population, self.species, best)
            if self.best_genome is None or best.fitness > self.best_genome.fitness:
                self.best_genome = best
            is_solved = self._reaches_threshold()
        finally:
            # This comes after the reporters, which may change fitness, and also if one stops the run by raising.
            folder.add(self._script_objects(), Outcome(built, is_solved))
        if is_solved:
            self.reporters.found_solution(self.config, self.generation, best)
        return is_solved

    def _call_fitness_function(self, fitness_function: FitnessFunction) -> None:
        """An elite is scored again. If `best_genome` gets another fitness so, a copy from before takes its place."""
        best = self.best_genome
        before = copy_of(best) if best else None
        try:
            fitness_function(list(self.population.items()), self.config)
        finally:
            if before and self.best_genome is best and best.fitness != before.fitness:
                self.best_genome = before

    def _check_fitness(self, genome: Any) -> None:
        place = f"genome {genome.key}, in generation {self.generation}"
        if genome.fitness is None:
            raise BadFitness(f"Fitness not assigned to {place}.")
        if isinstance(genome.fitness, str):
            raise BadFitness(f"The fitness of {place}, is the text {genome.fitness!r}. It must be a number.")
        is_nan = genome.fitness != genome.fitness
        if is_nan:
            self._deal_with_nan(genome, place)

    def _deal_with_nan(self, genome: Any, place: str) -> None:
        raise BadFitness(f"The fitness of {place}, is nan. Give it -inf to cull it.")

    def _reaches_threshold(self) -> bool:
        if self.config.no_fitness_termination:
            return False
        reached = self.fitness_criterion([genome.fitness for genome in self.population.values()])
        return bool(reached >= self.config.fitness_threshold)

    def _speciate_newcomers(self) -> None:
        """Parents are taken from the species, so those must hold any genomes that the script has put in."""
        if not isinstance(self.reproduction, Reproduction):
            return
        if not self.population:
            raise InputError("`population` is empty, so there are no genomes to score.")
        if has_newcomers(self.population, self.species):
            settle(self.population)
            self.species.speciate(self.config, self.population, self.generation)

    def _advance_generation(self) -> None:
        config = self.config
        folder = self._own_folder()
        with folder.timing("breed"):
            self.population = self.reproduction.reproduce(config, self.species, config.pop_size, self.generation)
        if not self.species.species:
            self.reporters.complete_extinction()
            if not config.reset_on_extinction:
                self._deal_with_extinction()
            self._create_genomes()
        with folder.timing("speciate"):
            self.species.speciate(config, self.population, self.generation)

        self._is_reporting_end = True
        try:
            self.reporters.end_generation(config, self.population, self.species)
        finally:
            self._is_reporting_end = False
        self.generation += 1

    def _deal_with_extinction(self) -> None:
        log.warning(
            "Every species stagnated in generation %d. neuroevo.Population starts afresh, although reset_on_extinction "
            "is off. The Population of `from neuroevo import neat` raises CompleteExtinctionException instead.",
            self.generation,
        )


def owner_of(species_set: Any) -> Population | None:
    """The newest population that has this species set. A reporter is given only the set."""
    owners = [population for population in _populations.values() if population.species is species_set]
    return owners[-1] if owners else None


def upcoming_generation(population: Population) -> int:
    """The generation in which the genomes will next be scored. While its end is reported, `generation` lags by one."""
    return population.generation + 1 if population._is_reporting_end else population.generation
