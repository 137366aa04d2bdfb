"""The `Population` for scripts that were written for neat-python."""

import logging
import math
from pathlib import Path
from typing import Any

from neat import CompleteExtinctionException

from neuroevo.compat import population
from neuroevo.compat.optional_folder import OptionalFolder

__all__ = ["CompleteExtinctionException", "Population"]
log = logging.getLogger(__name__)


class Population(population.Population):
    """`neuroevo.Population`, except that it runs whatever neat-python's does.

    Without `out`, its folder is a bonus: what a folder cannot hold, such as a genome class of the script's own, runs
    without one. A fitness may be NaN, extinction can end a run, and `best_genome` has its latest fitness.
    """

    _has_warned_of_nan = False

    def _new_run_folder(self, out: str | Path | None) -> population.Folder:
        return super()._new_run_folder(out) if out else OptionalFolder(self._run_seed)

    def _call_fitness_function(self, fitness_function: population.FitnessFunction) -> None:
        fitness_function(list(self.population.items()), self.config)

    def _deal_with_nan(self, genome: Any, place: str) -> None:
        if not self._has_warned_of_nan:
            log.warning("The fitness of %s, is nan. It becomes -inf, and so will any other such fitness.", place)
            self._has_warned_of_nan = True
        genome.fitness = -math.inf

    def _deal_with_extinction(self) -> None:
        raise CompleteExtinctionException("Every species has stagnated. See reset_on_extinction and species_elitism.")
