"""Converts the INI configs of neat-python 0.92 to 2.1 into ours."""

import configparser
import math
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from neuroevo.algorithms.neat.settings import CHOICES, OPERATORS, NeatSettings
from neuroevo.compat.ini_file import BOOLEAN_KEYS, bare, read_ini
from neuroevo.config.raw_config import read_config
from neuroevo.errors import InputError, suggest
from neuroevo.networks.kinds.kind import Gene
from neuroevo.networks.kinds.spiking import NEURON, Spiking
from neuroevo.settings.model import validate
from neuroevo.settings.yaml_file import dump_yaml

NEAT_PYTHON_DEFAULTS = {
    "initial_connection": "unconnected",
    "elitism": 0,
    "survival_threshold": 0.2,
    "min_species_size": 1,
    "species_fitness_func": "mean",
    "max_stagnation": 15,
    "species_elitism": 0,
    "target_species": None,
    "population_elitism": 0,
}
"""What neat-python does where a file is silent, and where it lacks one of our features."""
ADVICE = "Add `fitness: script.py:eval_genome` beside `params` to name your function, or use --scenario."
RENAMED = {"target_num_species": "target_species"}
"""Keys of neat-python 2.1, and ours for the same thing."""
OPTIONAL_IN_NEAT_PYTHON = ("_init_type", "_add", "structural_mutation_surer", "single_structural_mutation")
SPIKING_SECTION = "izgenome"
SPIKING = "[IZGenome]"
"""Among a file's values, it marks one for spiking networks. No key of a file can have this name."""
AS_IN_IZNN = {"time_step": 0.05, "steps": 200, "gain": 1, "base_current": 0, "spike_size": 1, "most_spikes": 1}
"""neat-python's time step and its plain currents, for 10 milliseconds per action."""
STANDARD_SECTIONS = (
    "neat",
    "defaultgenome",
    SPIKING_SECTION,
    "defaultspeciesset",
    "defaultstagnation",
    "defaultreproduction",
)
CRITERIA = ("max", "min", "mean", "median")


@dataclass(frozen=True)
class Imported:
    """What `import_neat` returns.

    Attributes:
        config: The converted config, which `run` takes.
        notes: What could not be carried over, or works differently.
    """

    config: dict[str, Any]
    notes: list[str]

    @property
    def yaml(self) -> str:
        """The config as YAML text."""
        return dump_yaml(self.config)


def import_ini(path: Path, scenario: str | None) -> Imported:
    """Converts an INI file. Each step takes its keys out of `values`, and what is left becomes the `neat` section."""
    notes: list[str] = []
    values = _read(path, notes)

    config: dict[str, Any] = {"name": path.stem[:100]}
    if "pop_size" in values:
        config["population"] = values.pop("pop_size")
    if "seed" in values:
        config["seed"] = values.pop("seed")
    config |= _target(values, path, scenario, notes)
    config["scenarios"] = _scenarios(values, path, scenario, notes)
    if not values.pop("reset_on_extinction", True):
        notes.append(
            "reset_on_extinction = False is not carried over: extinction always restarts, and keeps the champion."
        )
    idle: tuple[str, ...] = ()
    if values.pop(SPIKING, False):
        kind = _spiking(values, path, scenario, notes)
        config["network"] = kind.model_dump(mode="json")
        idle = tuple(beginning for beginning, _ in kind.idle_neat_keys())
    config["neat"] = _neat_section(values, path, notes, idle)

    # A config that cannot run is reported now, under the INI file's name.
    replace(read_config(config), source=str(path)).validated()
    return Imported(config, notes)


def _spiking(values: dict[str, Any], path: Path, scenario: str | None, notes: list[str]) -> Spiking:
    """Returns the kind of network for an [IZGenome] section, whose keys for a, b, c and d it takes."""
    settings: dict[str, Any] = dict(AS_IN_IZNN)
    for gene in NEURON:
        keys = [key for key in Gene.model_fields if f"{gene}_{key}" in values]
        settings[gene] = {key: values.pop(f"{gene}_{key}") for key in keys}
    if scenario:
        notes.append(
            "The file does not say how spiking networks play a game. Here they advance 10 ms for each action, "
            "and an output gives 1 if it has fired, or else -1. The keys under `network` change that."
        )
    return validate(Spiking, settings, str(path))


def _scenarios(values: dict[str, Any], path: Path, scenario: str | None, notes: list[str]) -> Any:
    """Returns the `scenarios` section: the chosen game, or else the user's function with the file's network shape."""
    shape = {key: values.pop(key) for key in ("num_inputs", "num_outputs") if key in values}
    if scenario:
        notes.append(f"num_inputs and num_outputs are not carried over: {scenario} sets them.")
        return [scenario]
    if len(shape) < 2:
        raise InputError(f"{path}: num_inputs and num_outputs are missing. Add them, or choose a game with --scenario.")
    notes.append(ADVICE)
    return {"eval-genome": {"params": shape}}


def _read(path: Path, notes: list[str]) -> dict[str, Any]:
    """Returns the values of all sections in one dict. If two disagree, a class of the user's own gives way."""
    parser = read_ini(path)
    values: dict[str, Any] = {}
    for name in parser.sections():
        is_standard = name.strip().lower() in STANDARD_SECTIONS
        if name.strip().lower() == SPIKING_SECTION:
            values[SPIKING] = True
        if not is_standard:
            notes.append(f"[{name}] configures a class of your own, which is not carried over. Its standard keys are.")

        for key, value in _section_values(parser[name], notes).items():
            conflicts = key in values and values[key] != value
            if is_standard or not conflicts:
                values[key] = value
            if conflicts:
                notes.append(
                    f"{key} has different values in two sections. {values[key]} is the one that is carried over."
                )

    if "seed" in values and str(values["seed"]).lower() == "none":
        del values["seed"]
    return values


def _section_values(section: configparser.SectionProxy, notes: list[str]) -> dict[str, Any]:
    values = {}
    for key, text in section.items():
        if bare(text):
            values[RENAMED.get(key, key)] = _typed(key, bare(text))
        else:
            notes.append(f"{key} has no value, so it is not carried over.")
    return values


def _typed(key: str, text: str) -> Any:
    """Converts a value's text to the boolean, None or number that it means. Any other stays text."""
    if key in BOOLEAN_KEYS and text.lower() in configparser.ConfigParser.BOOLEAN_STATES:
        return configparser.ConfigParser.BOOLEAN_STATES[text.lower()]
    if key in RENAMED and text.lower() == "none":
        return None
    if key.endswith("_default") and text.lower() == "none":
        return "random"
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


def _target(values: dict[str, Any], path: Path, scenario: str | None, notes: list[str]) -> dict[str, Any]:
    """Returns {"target": threshold} if the file's condition for stopping can be carried over, and otherwise {}."""
    criterion = str(values.pop("fitness_criterion", "max")).lower()
    threshold = values.pop("fitness_threshold", math.inf)
    if criterion not in CRITERIA:
        raise InputError(f"{path}: fitness_criterion: unknown choice '{criterion}'. {suggest(criterion, CRITERIA)}")
    if isinstance(threshold, str):
        raise InputError(f"{path}: fitness_threshold: must be a number, not '{threshold}'.")
    if criterion == "min":
        notes.append(
            "fitness_criterion = min is not carried over: fitness is always maximised here. neat-python 2.1 minimises "
            "with it, so return the negative of your fitness. Up to 2.0 it only chose which genome had to reach the "
            "threshold, and your function can stay as it is."
        )

    if values.pop("no_fitness_termination", False) or threshold == math.inf:
        return {}
    if scenario:
        notes.append(f"fitness_threshold is not carried over: {scenario} has a fitness of its own.")
        return {}
    if criterion != "max":
        notes.append(
            f"fitness_threshold is not carried over: `target` applies to the champion, not to the {criterion}."
        )
        return {}
    return {"target": threshold}


def _is_probability_out_of_range(key: str, value: Any) -> bool:
    is_probability = key.endswith(("_prob", "_rate", "_add", "survival_threshold"))
    return is_probability and isinstance(value, int | float) and not 0 <= value <= 1


def _neat_section(values: dict[str, Any], path: Path, notes: list[str], idle: tuple[str, ...]) -> dict[str, Any]:
    """Returns the `neat` section, with its values within our limits. Keys that begin as in `idle` may be missing."""
    section: dict[str, Any] = dict(NEAT_PYTHON_DEFAULTS)
    for key, value in values.items():
        if key not in NeatSettings.model_fields:
            notes.append(f"{key} is not carried over: there is no such setting here.")
        elif _is_probability_out_of_range(key, value):
            section[key] = min(max(value, 0), 1)
            notes.append(f"{key} = {value} is a probability, so it becomes {section[key]}.")
        else:
            section[key] = value
    if "single_structural_mutation" not in values:
        notes.append(
            "single_structural_mutation is left out, so it is off, as documented. neat-python 2.0.0 takes it as on."
        )

    given = set(section)
    for attribute in CHOICES:
        _keep_known_choices(section, attribute, notes)
    for key in ("min_species_size", "max_stagnation"):
        if section[key] == 0:
            section[key] = 1
            notes.append(f"{key} = 0 is below the least that works here, so it becomes 1.")
    if missing := [key for key in _needed_keys() if key not in given and not key.startswith(idle)]:
        notes.append(f"These are left out, so they get our defaults: {', '.join(missing)}.")

    settings = validate(NeatSettings, section, str(path)).model_dump(mode="json")
    return {key: settings[key] for key in section}


def _needed_keys() -> list[str]:
    """Returns the keys that a file should set, because neat-python has no default for them, or another than ours."""
    only_ours = ("crossover", "speciation", "output_activation", *OPERATORS)
    optional_endings = (*OPTIONAL_IN_NEAT_PYTHON, "activation_default", "aggregation_default")
    needed = []
    for key in NeatSettings.model_fields:
        is_optional = key in only_ours or key.startswith("time_constant") or key.endswith(optional_endings)
        if not is_optional:
            needed.append(key)
    return needed


def _keep_known_choices(section: dict[str, Any], attribute: str, notes: list[str]) -> None:
    """Drops the activations or aggregations that we do not know from a section's options and default."""
    options = str(section.pop(f"{attribute}_options", "")).lower().replace(",", " ").split()
    default = str(section.pop(f"{attribute}_default", "random")).lower()
    known = CHOICES[attribute].__members__
    for name in dict.fromkeys([*options, default]):
        if name not in (*known, "random"):
            notes.append(
                f"The {attribute} '{name}' is not carried over, since the file holds only its name. "
                "With `from neuroevo import neat`, a script keeps the functions that it adds to its config."
            )

    known_options = [name for name in options if name in known]
    if known_options:
        section[f"{attribute}_options"] = known_options
    if default in known:
        section[f"{attribute}_default"] = default
    elif known_options:
        section[f"{attribute}_default"] = "random"
