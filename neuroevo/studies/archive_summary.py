"""Compares the archives of a study's searches by their QD score and their coverage."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from neuroevo.algorithms.cells import Cells, qd_score
from neuroevo.numerics.arrays import Floats
from neuroevo.search.evaluation import Interval
from neuroevo.search.problem import Problem
from neuroevo.studies import statistics
from neuroevo.studies.archive_trial import ArchiveTrial, ScoredMembers
from neuroevo.studies.summary import ScenarioTrials
from neuroevo.studies.trial import Trial
from neuroevo.studies.verdicts import CANNOT_TELL

REFERENCE = "reference"
VERDICTS = {1: "worse", 0: CANNOT_TELL, -1: "better"}
"""A rival's verdict, by what `statistics.winners` says of the reference against it."""


@dataclass(frozen=True)
class ArchiveResult:
    """The archives of one method, or of one point of a sweep, on one scenario.

    Results with the same `group` have been measured on the same cells and from the same offset, and only those can be
    compared. Each figure is a mean over the seeds.

    Attributes:
        scenario: The scenario's label.
        method: The method's label, or the values of the sweep's point.
        group: The number of its group, from 0.
        behaviours: Each behaviour's range.
        cells: How many cells it was measured on. In a group whose searches had different cells, those are the fewest.
        offset: The fitness from which the QD score counts.
        episodes: The number of test episodes that each member played afresh.
        qd_score: The QD score of the archive that those fresh scores make, with its 95% interval.
        coverage: The share of the cells that this archive fills, with its 95% interval.
        qd_verdict: `better` or `worse` than the group's reference, `cannot tell`, or `reference`.
        coverage_verdict: The same for the coverage.
        training_qd_score: The QD score by the members' scores in training.
        training_coverage: The coverage by those scores.
        had_other_cells: Whether its search filled other cells than those that it was measured on.
        per_seed: Each seed's `qd_score`.
    """

    scenario: str
    method: str
    group: int
    behaviours: dict[str, tuple[float, float]]
    cells: int
    offset: float
    episodes: int
    qd_score: Interval
    coverage: Interval
    qd_verdict: str
    coverage_verdict: str
    training_qd_score: float
    training_coverage: float
    had_other_cells: bool
    per_seed: list[float] = field(repr=False)


class Entrant(NamedTuple):
    """One method's trials on one scenario, with a trial for each seed."""

    method: str
    problem: Problem
    trials: Sequence[Trial]

    @property
    def archives(self) -> list[ArchiveTrial]:
        return [trial.archive for trial in self.trials if trial.archive]


class _Figures(NamedTuple):
    """Each has an item per seed."""

    qd_score: Floats
    coverage: Floats


def summarise_archives(entrants: Sequence[Entrant], against_best: bool = False) -> list[ArchiveResult]:
    """Returns a result for each entrant that has archives.

    A group's reference is its first entrant or, `against_best`, the one with the highest QD score in training.
    """
    groups: dict[str, list[Entrant]] = {}
    for entrant in entrants:
        if entrant.archives:
            groups.setdefault(_what_is_measured(entrant), []).append(entrant)
    return [result for number, group in enumerate(groups.values()) for result in _compared(group, number, against_best)]


def archives_in(by_scenario: Sequence[ScenarioTrials]) -> list[ArchiveResult]:
    """Returns the results for the methods of a comparison that have archives."""
    entrants = []
    for tried in by_scenario:
        entrants += [Entrant(method, tried.problem, trials) for method, trials in tried.trials.items()]
    return summarise_archives(entrants)


def _what_is_measured(entrant: Entrant) -> str:
    """A text that is the same for entrants with the same game, fitness and behaviours."""
    problem = entrant.problem
    settings = problem.settings
    archive = entrant.archives[0]
    game = (problem.label, problem.scenario.id, settings.params, settings.wrappers, settings.opponent)
    return repr((game, settings.fitness, settings.info, list(archive.cells.names), archive.episodes))


def _compared(group: Sequence[Entrant], number: int, against_best: bool) -> list[ArchiveResult]:
    # An archive can fill cells that are larger than its own, but not smaller ones.
    cells = min((entrant.archives[0].cells for entrant in group), key=lambda one: one.count)
    offset = _offset(group)
    training = [_figures([one.training for one in entrant.archives], cells, offset) for entrant in group]
    fresh = [_figures([one.fresh for one in entrant.archives], cells, offset) for entrant in group]

    reference = 0
    tests = len(group) - 1
    if against_best:
        reference = int(np.argmax([figures.qd_score.mean() for figures in training]))
        # The best was picked from these same seeds, so the correction is for every pair that might have been tested.
        tests = len(group) * (len(group) - 1) // 2
    qd_scores = _judged([figures.qd_score for figures in fresh], group, reference, tests)
    coverages = _judged([figures.coverage for figures in fresh], group, reference, tests)

    return [
        ArchiveResult(
            scenario=entrant.problem.label,
            method=entrant.method,
            group=number,
            behaviours=dict(zip(cells.names, cells.ranges, strict=True)),
            cells=cells.count,
            offset=offset,
            episodes=entrant.archives[0].episodes,
            qd_score=qd_scores[index].interval.within(0, np.inf),
            coverage=coverages[index].interval.within(0, 1),
            qd_verdict=qd_scores[index].verdict,
            coverage_verdict=coverages[index].verdict,
            training_qd_score=float(training[index].qd_score.mean()),
            training_coverage=float(training[index].coverage.mean()),
            had_other_cells=entrant.archives[0].cells != cells,
            per_seed=fresh[index].qd_score.tolist(),
        )
        for index, entrant in enumerate(group)
    ]


def _offset(group: Sequence[Entrant]) -> float:
    """The low end of the scenario's `scale`. Without one it is 0, or any member's fitness that is lower."""
    scale = group[0].problem.settings.scale
    if scale:
        return float(scale[0])
    archives = [archive for entrant in group for archive in entrant.archives]
    return min(min([0.0, *archive.training.fitness, *archive.fresh.fitness]) for archive in archives)


def _figures(seeds: Sequence[ScoredMembers], cells: Cells, offset: float) -> _Figures:
    """Puts each seed's members into the cells anew, and measures the archive of the fittest."""
    scores = []
    coverages = []
    for members in seeds:
        fitness = np.array(members.fitness)
        behaviours = np.reshape(members.behaviours, (-1, len(cells.names)))
        elites = cells.fittest(cells.index_of(behaviours), fitness)
        scores.append(qd_score(fitness[elites], offset))
        coverages.append(len(elites) / cells.count)
    return _Figures(np.array(scores), np.array(coverages))


class _Judgement(NamedTuple):
    interval: Interval
    verdict: str


def _judged(per_seed: Sequence[Floats], group: Sequence[Entrant], reference: int, tests: int) -> list[_Judgement]:
    """Each entrant's mean of one figure, and how it compares with the reference's."""
    # A seed has one figure, which stands where the statistics expect its episodes.
    columns = [values[:, None] for values in per_seed]
    resampled = statistics.resample(columns, group[0].problem.label, [entrant.method for entrant in group])
    others = resampled[:reference] + resampled[reference + 1 :]
    verdicts = [VERDICTS[outcome] for outcome in statistics.winners(resampled[reference], others, tests)]
    verdicts.insert(reference, REFERENCE if others else "")
    return [_Judgement(statistics.mean(one), verdict) for one, verdict in zip(resampled, verdicts, strict=True)]
