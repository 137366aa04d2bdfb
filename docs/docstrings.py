"""The public interface as Markdown, from its docstrings."""

import inspect
import re
from importlib import import_module
from typing import Any

import neuroevo

RETURNED = {
    "search.evaluation": ("Evaluation", "Interval"),
    "runs.best": ("RankedGenome", "Ancestor", "Member"),
    "search.checks": ("Finding",),
    "reporting.comparison": ("Comparison",),
    "reporting.sweep": ("Sweep",),
    "studies.summary": ("MethodResult",),
    "studies.overall": ("Overall",),
    "studies.sweep": ("SweepRow",),
    "studies.arms": ("Arm",),
    "studies.archive_summary": ("ArchiveResult",),
    "studies.tuning": ("Tuning",),
    "api.games": ("ScenarioInfo",),
    "api.listing": ("RunInfo",),
    "api.agents": ("GymAgent", "TeamAgent"),
    "api.predictor": ("Predictor",),
    "engine.agent": ("Agent",),
    "networks.batch": ("NetworkBatch",),
    "api.search_results": ("Batch", "SearchArchive"),
    "compat.ini_import": ("Imported",),
}


def public() -> dict[str, Any]:
    """The functions, then the classes, and then the types that they return."""
    names = sorted(neuroevo.__all__, key=lambda name: (name[0].isupper(), name))
    returned = {name: getattr(import_module(f"neuroevo.{home}"), name) for home in RETURNED for name in RETURNED[home]}
    return {name: getattr(neuroevo, name) for name in names} | returned


def _text(thing: Any) -> str:
    text = re.sub(r"\n {8}", " ", inspect.cleandoc(thing.__doc__ or ""))
    return re.sub(r"(?m)^    (\**\w+): ", r"- `\1`: ", re.sub(r"(?m)^(Args|Attributes):\n", "", text))


def _call(name: str, function: Any) -> str:
    signature = inspect.signature(function)
    bare = [one.replace(annotation=one.empty) for one in signature.parameters.values() if one.name != "self"]
    return name + str(signature.replace(parameters=bare, return_annotation=signature.empty))


def _section(name: str, thing: Any) -> str:
    if inspect.isfunction(thing):
        returned = inspect.formatannotation(inspect.signature(thing).return_annotation).strip("'")
        returned = re.sub(r"(\w+\.)+", "", returned)
        return f"## {name}\n\n`{_call(name, thing)}` returns `{returned}`.\n\n{_text(thing)}"
    parts = [f"## {name}", _text(thing)]
    for key, member in vars(thing).items():
        is_described = isinstance(member, property | classmethod) or inspect.isfunction(member)
        if is_described and not key.startswith("_") and member.__doc__:
            parts.append(
                f"`.{key if isinstance(member, property) else _call(key, getattr(thing, key))}`: {_text(member)}"
            )
    return "\n\n".join(parts)


def markdown() -> str:
    return "\n\n".join(_section(name, thing) for name, thing in public().items())
