"""`stages`: when a curriculum moves on."""

from collections.abc import Callable

from neuroevo.networks.controller import Controller
from neuroevo.numerics.seeds import Split
from neuroevo.search.task import Evaluator, finite_mean

GENERATION, FITNESS = "generation", "fitness"


def advance_stages(evaluator: Evaluator, generations: int, candidate: Callable[[], Controller] | None) -> bool:
    """Returns whether any stage ended. Marks are measured only if there is a candidate, on the stage's own game."""
    before = list(evaluator.stages)
    for index, problem in enumerate(evaluator.problems):
        if before[index] >= len(problem.stages) - 1:
            continue
        until = problem.settings.stages[before[index]].until
        marks = dict(until) if isinstance(until, dict) else {FITNESS: until or 0}
        ended = generations >= marks.pop(GENERATION, generations + 1)
        if marks and candidate and not ended:
            ended = _reaches(evaluator, index, candidate(), marks)
        evaluator.stages[index] += ended
    return evaluator.stages != before


def _reaches(evaluator: Evaluator, index: int, candidate: Controller, marks: dict[str, float]) -> bool:
    problem = evaluator.in_training(index)
    played = evaluator.play(problem, evaluator.wired(candidate, index), ["the best candidate"], Split.VALIDATION)
    evaluator.count(index, played)
    sign = 1 if problem.scenario.higher_is_better else -1
    return any(
        finite_mean(played.fitness) >= mark if name == FITNESS else sign * played.metrics[name].mean() >= sign * mark
        for name, mark in marks.items()
    )
