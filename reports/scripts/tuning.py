"""Small grids for NEAT and each rival, judged on the validation episodes of a seed that the comparison leaves out."""

from typing import Any

import neuroevo
from neuroevo.reporting.tables import number
from neuroevo.training.config_file import read_config
from reports.scripts.pages import REPORTS, markdown, publish
from reports.scripts.results import GAMES

GRIDS: dict[str, dict[str, list[Any]]] = {
    "neat": {"weight_mutate_power": [0.05, 0.3], "survival_threshold": [0.15, 0.3]},
    "mutation": {"layers": [[], [4]], "power": [0.1, 0.5], "spread": [0.3, 1]},
    "cmaes": {"layers": [[], [4]], "spread": [0.2, 1], "population": [None, 32]},
    "random": {"layers": [[], [4]], "spread": [0.3, 2]},
    "backprop": {"layers": [[4], [16]], "rounds": [0, 2]},
    "lookup": {"size": [1024, 16384], "rounds": [0, 2]},
}


def _without(settings: dict[str, Any], method: str) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in GRIDS.get(method, {})}


def _untuned() -> dict[str, Any]:
    """The comparison's config, less the settings that came from these grids."""
    config = read_config("compare").data
    for entry in config["scenarios"].values():
        entry["neat"] = _without(entry.get("neat", {}), "neat")
        entry["comparators"] = {method: _without(own, method) for method, own in entry.get("comparators", {}).items()}
    return config | {"seed": 100}


def make() -> None:
    table = []
    for method, grid in GRIDS.items():
        section = "neat" if method == "neat" else f"comparators.{method}"
        vary = {"controller": [method]} | {f"{section}.{key}": values for key, values in grid.items()}
        rows = neuroevo.sweep(_untuned(), vary=vary, seeds=1, out=REPORTS / "tuning" / "trials").rows
        scores = {game: [row.validation for row in rows if row.scenario == game] for game in GAMES}
        best = {game: values.index(min(values) if game == "patrol" else max(values)) for game, values in scores.items()}
        for index, row in enumerate(rows[:: len(GAMES)]):
            settings = ", ".join(f"{key} {row.values[f'{section}.{key}']}".replace("None", "default") for key in grid)
            cells = [("**{}**" if index == best[game] else "{}").format(number(scores[game][index])) for game in GAMES]
            table.append([method, settings, *cells])
        publish("tuning", "grid", markdown(("method", "settings", *GAMES), table))
