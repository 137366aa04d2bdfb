"""A comparison's results over all its scenarios, as tables, sentences and data."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.ticker import EngFormatter

from neuroevo.reporting.tables import TextTable, number, with_interval
from neuroevo.search.evaluation import Interval
from neuroevo.studies.overall import CURVE_UNITS, CurvePoint, Overall
from neuroevo.studies.summary import MethodResult, ScenarioTrials

HEADLINE_TITLE = "All scenarios, on the common scale"
TABLED_THRESHOLDS = (0.25, 0.5, 0.75, 1)
TABLED_DECADES = 3


def headline_table(overall: Sequence[Overall], subject: str) -> TextTable:
    """Returns the interquartile means, and the probabilities of improvement with their verdicts."""
    header = ("method", "interquartile mean [95%]", f"P({subject} wins)", "winner")
    rows = [
        (one.method, with_interval(one.interquartile_mean), _short(one.probability_of_improvement), one.winner or "")
        for one in overall
    ]
    note = (
        f"Over {_count(overall[0].scenarios, 'scenario')}, on test episodes. The interquartile mean has a stratified "
        f"bootstrap interval. P({subject} wins) is the probability of improvement, with its 95% interval. "
        "The winner is judged by it, with Holm's correction."
    )
    return TextTable(HEADLINE_TITLE, header, rows, note)


def profile_table(overall: Sequence[Overall]) -> TextTable:
    rows = []
    for one in overall:
        shares = dict(one.profile)
        rows.append((one.method, *(_short(shares[threshold]) for threshold in TABLED_THRESHOLDS)))
    header = ("method", *(f"at least {threshold}" for threshold in TABLED_THRESHOLDS))
    note = "The share of runs that reach each test score on the common scale, with 95% intervals."
    return TextTable("Performance profiles", header, rows, note)


def curve_table(overall: Sequence[Overall], unit: str) -> TextTable:
    """Returns each curve at the last few powers of ten, and at its end."""
    curves = curves_against(overall, unit)
    *earlier, _ = (point.spent for point in next(iter(curves.values())))
    powers_of_ten = [
        index for index, spent in enumerate(earlier) if math.isclose(spent, 10 ** round(math.log10(spent)))
    ]
    shown = powers_of_ten[-TABLED_DECADES:]

    short_form = EngFormatter(sep="") if unit == "steps" else "{:,g}".format
    header = ("method", *(f"{short_form(earlier[index])} {unit}" for index in shown), "at the end")
    rows = [(method, *(_short(curve[index].score) for index in (*shown, -1))) for method, curve in curves.items()]
    note = (
        "The interquartile mean on validation episodes, with 95% stratified bootstrap intervals. "
        "A run counts as 0 until its first validation, and keeps its score after it ends."
    )
    return TextTable(f"Learning against {unit}", header, rows, note)


def curves_against(overall: Sequence[Overall], unit: str) -> dict[str, list[CurvePoint]]:
    return {one.method: one.curves[unit] for one in overall if one.curves.get(unit)}


def scales_table(by_scenario: Sequence[ScenarioTrials]) -> TextTable:
    rows = []
    for tried in by_scenario:
        if tried.scale:
            zero, one, origin = tried.scale
            rows.append((tried.problem.label, tried.problem.scenario.headline, number(zero), number(one), origin))
    note = "Idle and scripted controllers are measured on the validation episodes."
    return TextTable("The common scale", ("scenario", "metric", "counts as 0", "counts as 1", "from"), rows, note)


def omissions(results: Sequence[MethodResult], overall: Sequence[Overall], subject: str) -> list[str]:
    """Returns sentences on each scenario, method and curve that the aggregates leave out."""
    sentences = []
    unscaled = list(dict.fromkeys(result.scenario for result in results if result.common_scale is None))
    if unscaled:
        sentences.append(
            f"The result over all scenarios leaves out {', '.join(unscaled)}, for want of a scale. Set "
            f"`scenarios.{unscaled[0]}.scale: [low, high]`, the scores that count as 0 and 1. No trial is made again."
        )
    if not overall:
        return sentences

    included = [one.method for one in overall]
    for method in dict.fromkeys(result.method for result in results if result.method not in included):
        own = {result.scenario: result for result in results if result.method == method}
        sentences.append(_on_incomplete(method, own, overall[0].scenarios, subject))
    for unit in CURVE_UNITS:
        unrecorded = [one.method for one in overall if unit not in one.curves]
        if unrecorded:
            sentences.append(f"An earlier release kept no curves against {unit} for {', '.join(unrecorded)}.")
    return sentences


def _on_incomplete(method: str, own: Mapping[str, MethodResult], scenarios: Sequence[str], subject: str) -> str:
    missing = [scenario for scenario in scenarios if scenario not in own]
    text = f"The result over all scenarios leaves out {method}, which has none on {', '.join(missing)}."
    chances = [own[scenario].chance_neat_wins or 0 for scenario in scenarios if scenario in own]
    if chances:
        text += f" On the rest, P({subject} wins) is {sum(chances) / len(chances):.2f}."
    return text


def as_data(overall: Overall) -> dict[str, Any]:
    """Returns a method's entry under `overall` in results.json."""
    probability = overall.probability_of_improvement
    curves = {
        unit: [{unit: point.spent, **point.score.data(), "running": point.running} for point in curve]
        for unit, curve in overall.curves.items()
    }
    return vars(overall) | {
        "interquartile_mean": overall.interquartile_mean.data(),
        "probability_of_improvement": probability.data() if probability else None,
        "profile": [{"threshold": point.threshold, **point.share.data()} for point in overall.profile],
        "curves": curves,
    }


def _short(interval: Interval | None) -> str:
    if interval is None:
        return ""
    if math.isinf(interval.low):
        return f"{interval.mean:z.2f}"
    return f"{interval.mean:z.2f} [{interval.low:z.2f}, {interval.high:z.2f}]"


def _count(items: Sequence[str], noun: str) -> str:
    return f"{len(items)} {noun}" if len(items) == 1 else f"{len(items)} {noun}s"
