"""Fills these pages' generated parts from declarations, docstrings and measurements. Run it with `make docs`."""

import json
import re
from pathlib import Path

from docs import docstrings
from neuroevo.algorithms.comparator import COMPARATORS
from neuroevo.algorithms.neat.settings import NUMBER_DEFAULTS, NUMBER_KEYS, NeatSettings
from neuroevo.config.schema import CheckpointSettings, Config
from neuroevo.config.substrate_settings import HyperNeatSettings
from neuroevo.engine.settings import EngineSettings
from neuroevo.networks.kinds.registry import KINDS
from neuroevo.scenarios.registry import SCENARIOS
from neuroevo.search.parts.curriculum import Stage
from neuroevo.search.scenario_settings import ScenarioSettings
from neuroevo.settings.model import Settings, meanings
from reports.scripts.pages import filled, markdown

DOCS = Path(__file__).parent


def _changed_keys(section: Settings) -> dict[str, object]:
    return section.model_dump(exclude_defaults=True)


def _table(model: type[Settings], leave_out: tuple[str, ...] = ()) -> str:
    meaning = meanings(model)
    rows = [
        [
            f"`{key}`",
            ""
            if field.is_required() or field.default_factory or field.default in (None, {}, [])
            else f"`{json.dumps(field.default, default=_changed_keys).replace(chr(34), '')}`",
            " ".join(meaning[key].split()),
        ]
        for key, field in model.model_fields.items()
        if key not in leave_out
    ]
    return markdown(("key", "default", "meaning"), rows)


def _number_table() -> str:
    rows = [
        [f"`_{key}`", *(f"`{defaults[index]}`" for defaults in NUMBER_DEFAULTS.values()), meaning]
        for index, (key, (_, meaning)) in enumerate(NUMBER_KEYS.items())
    ]
    return markdown(("key", *(f"`{attribute}`" for attribute in NUMBER_DEFAULTS), "meaning"), rows)


def tables() -> dict[str, dict[str, str]]:
    """By page, then by marker."""
    numbers = tuple(f"{attribute}_{key}" for attribute in NUMBER_DEFAULTS for key in NUMBER_KEYS)
    sections = {
        "top": Config,
        "scenario": ScenarioSettings,
        "stage": Stage,
        "engine": EngineSettings,
        "checkpoints": CheckpointSettings,
    }
    games = {name: SCENARIOS.load(name).Params for name in SCENARIOS.built_in}
    rivals = {name: COMPARATORS.load(name).Params for name in COMPARATORS.built_in}
    shared, table = tuple(rivals["random"].model_fields), games.pop("dataset")
    searches = {name: _table(rivals[name]) for name in ("neat-cma", "pgpe", "random", "novelty", "map-elites", "nsga2")}
    searches["cma-mae"] = _table(
        rivals["cma-mae"], ("layers", "activation", "gated", *rivals["map-elites"].model_fields)
    )
    more = _table(rivals["cmaes"], shared) + "\n" + _table(rivals["mutation"], shared).split("\n", 2)[2]
    kinds = {name: _table(KINDS[name], ("use",)) for name in ("plastic", "spiking")}
    return {
        "config.md": {name: _table(model) for name, model in sections.items()}
        | {"neat": _table(NeatSettings, numbers), "numbers": _number_table()},
        "scenarios.md": {name: _table(model) for name, model in games.items() if model.model_fields},
        "tables.md": {"dataset": _table(table)},
        "algorithms.md": searches | kinds | {"more": more, "hyperneat": _table(HyperNeatSettings)},
        "comparing.md": {
            "lookup": _table(rivals["lookup"]),
            "ppo": _table(rivals["ppo"]),
            "trees": _table(rivals["trees"]),
            "backprop": _table(rivals["backprop"], tuple(rivals["lookup"].model_fields)),
        },
        "reference.md": {"api": docstrings.markdown()},
        "../README.md": {
            "speed": _measured("docs/benchmarks.md", "### Layered networks on one core"),
            "ppo": _measured("reports/search/README.md", "<!-- ppo -->"),
        },
    }


def _measured(page: str, mark: str) -> str:
    """The first table after a mark."""
    return re.findall(r"(?m)(?:^\|.*\n)+", (DOCS.parent / page).read_text("utf-8").partition(mark)[2])[0].rstrip()


def current(page: str) -> str:
    text = (DOCS / page).read_text("utf-8")
    for marker, table in tables()[page].items():
        text = filled(text, marker, table)
    return text


if __name__ == "__main__":
    for page in tables():
        (DOCS / page).write_text(current(page), "utf-8")
