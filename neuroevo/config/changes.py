"""Which settings may change when a run is resumed."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from pydantic import ValidationError

from neuroevo.config.experiment import Experiment
from neuroevo.config.schema import Config
from neuroevo.errors import InputError

_LAYOUT = "the genomes' inputs and outputs would mean something else"
_DYNAMICS = "the genomes were evolved as another kind of network"
_SCORES = "the champion's and the history's scores would no longer be comparable"
_FROZEN = {
    "mode": _LAYOUT,
    "slots": _LAYOUT,
    "*neat.feed_forward": _DYNAMICS,
    "seed": "it fixes the validation episodes, so " + _SCORES,
    "combine": _SCORES,
    "*algorithm.use": "the checkpoint holds another algorithm's state",
    "precision": _SCORES,
    "*neat.time_step": _DYNAMICS,
    "encoding*": _DYNAMICS,
    "scenarios.*.normalise": _LAYOUT,
    "scenarios.*.wrappers": _LAYOUT,
    "scenarios.*.opponent": _SCORES,
    "scenarios.*.stages": _SCORES,
    "warm_start": "the first generation has been made",
    "scenarios.*.params.*": "the genomes were evolved for another game, and " + _SCORES,
    "scenarios.*.validation_episodes": _SCORES,
    "scenarios.*.fitness": _SCORES,
    "scenarios.*.weight": _SCORES,
    "scenarios.*.scale": _SCORES,
}
_WAY_ON = "Start a new run instead; `warm_start` can carry the genomes over."


def flattened(data: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, Mapping) and key != "target":
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def changed_settings(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[tuple[str, Any, Any]]:
    before, after = dict(flattened(old)), dict(flattened(new))
    return [(key, before.get(key), after.get(key)) for key in before | after if before.get(key) != after.get(key)]


def labels_of(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """For each, the dotted keys that differ among them, as short as stays clear: `crossover=false, layers=[4]`."""
    keys = list(dict.fromkeys(key for one in settings for key in one))
    differing = [key for key in keys if len({value_text(one.get(key)) for one in settings}) > 1]
    last_words = [key.rpartition(".")[2] for key in differing]

    def named(key: str, word: str, value: Any) -> str:
        if key in ("controller", "algorithm", "algorithm.use"):
            return value_text(value)
        return f"{word if last_words.count(word) == 1 else key}={value_text(value)}"

    pairs = list(zip(differing, last_words, strict=True))
    return [", ".join(named(key, word, one[key]) for key, word in pairs if key in one) for one in settings]


def value_text(value: Any) -> str:
    """As it would be typed in a config."""
    if isinstance(value, Mapping):
        return " ".join(
            value_text(item) if key == "use" else f"{key}={value_text(item)}" for key, item in value.items()
        )
    return value if isinstance(value, str) else json.dumps(value, default=str).replace('"', "")


def with_new_defaults(old: Mapping[str, Any], experiment: Experiment) -> dict[str, Any]:
    """A setting that a later release, or a mended scenario, has added is no change while it is at its default."""
    data = Config.model_validate(old).model_dump(mode="json")
    for problem in experiment.problems:
        with suppress(KeyError, ValidationError):  # Then it is another scenario, which is refused as such.
            entry = data["scenarios"][problem.label]
            entry["params"] = problem.scenario.Params.model_validate(entry["params"]).model_dump(mode="json")
    return data


def refuse_breaking_changes(old: Mapping[str, Any], experiment: Experiment) -> None:
    new, fixed = experiment.data, (key for spec in experiment.populations for key in spec.algorithm.kind.fixed_params)
    frozen = _FROZEN | {f"*algorithm.{key}": "the algorithm's state depends on it" for key in fixed}
    if list(old["scenarios"]) != list(new["scenarios"]):
        raise InputError(
            f"The scenarios cannot change: the genomes were evolved for {', '.join(old['scenarios'])}. {_WAY_ON}"
        )
    for key, before, after in sorted(changed_settings(old, new), key=lambda change: not change[0].endswith(".use")):
        # A function may move to another file, as a scenario may. Its hash shows whether it changed.
        moved = (
            key.endswith((".fitness", "algorithm.use"))
            and ".params." not in key
            and _function(before) == _function(after)
        )
        for pattern, reason in frozen.items():
            if fnmatchcase(key, pattern) and not moved:
                raise InputError(f"{key} cannot change from {before} to {after} on resume: {reason}. {_WAY_ON}")
    for key, before, _ in changed_settings(old, new):
        if key.endswith(("activation_default", "activation_options", "output_activation")):
            for gone in _own_functions(before) - _own_functions(new):
                raise InputError(f"{key} cannot lose '{gone}' on resume: genomes may still use it. {_WAY_ON}")


def _own_functions(value: Any) -> set[str]:
    items = value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else None
    if items is not None:
        return set().union(*map(_own_functions, items))
    return {_function(value)} if isinstance(value, str) and ":" in value else set()


def _function(reference: Any) -> str:
    return str(reference).rpartition(":")[2]


def refuse_other_game(label: str, then: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    """Given the scenario as the champion recorded it, and as it has just been loaded."""
    for key in ("id", "observations", "actions"):
        if then[key] != now[key]:
            source = now["params"]["file"] if now["name"] == "dataset" else label
            raise InputError(
                f"{source} has changed since this run began: its {key} went from {then[key]} to {now[key]}. {_WAY_ON}"
            )
