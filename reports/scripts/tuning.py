"""The same small grid for NEAT and each rival, judged on validation episodes of a seed that the comparison does not use."""

import neuroevo
from neuroevo.experiments.config_file import read_draft
from neuroevo.reporting.tables import number
from reports.scripts.pages import REPORTS, markdown, publish
from reports.scripts.results import GAMES

GRIDS = {
    "neat": {"neat.weight_mutate_power": [0.05, 0.3], "neat.survival_threshold": [0.15, 0.3]},
    "mutation": {"comparators.mutation.layers": [[], [4]], "comparators.mutation.power": [0.1, 0.5]},
    "cmaes": {"comparators.cmaes.layers": [[], [4]], "comparators.cmaes.spread": [0.2, 1]},
    "random": {"comparators.random.layers": [[], [4]], "comparators.random.spread": [0.3, 2]},
    "backprop": {"comparators.backprop.layers": [[4], [16]], "comparators.backprop.rounds": [0, 2]},
    "lookup": {"comparators.lookup.size": [1024, 16384], "comparators.lookup.rounds": [0, 2]},
}


def _without(settings: dict, keys: set[str]) -> dict:
    return {key: value for key, value in settings.items() if key not in keys}


def _untuned() -> dict:
    """The comparison's config, less the settings that came from these grids."""
    config = read_draft("compare").data
    tuned = {method: {key.rpartition(".")[2] for key in grid} for method, grid in GRIDS.items()}
    for entry in config["scenarios"].values():
        entry["neat"] = _without(entry.get("neat", {}), tuned["neat"])
        entry["comparators"] = {
            method: _without(settings, tuned[method]) for method, settings in entry.get("comparators", {}).items()
        }
    return config | {"seed": 100}


def make() -> None:
    table = []
    for method, grid in GRIDS.items():
        rows = neuroevo.sweep(
            _untuned(), vary={"controller": [method], **grid}, seeds=1, out=REPORTS / "tuning" / "trials"
        ).rows
        scores = {game: [row.validation for row in rows if row.scenario == game] for game in GAMES}
        best = {game: values.index(min(values) if game == "patrol" else max(values)) for game, values in scores.items()}
        for index, row in enumerate(rows[:: len(GAMES)]):
            settings = ", ".join(f"{key.rpartition('.')[2]} {row.values[key]}" for key in grid)
            cells = [("**{}**" if index == best[game] else "{}").format(number(scores[game][index])) for game in GAMES]
            table.append([method, settings, *cells])
        publish("tuning", "grid", markdown(("method", "settings", *GAMES), table))
