"""neat-python's `Config`, which reads the files of every release from 0.92 on."""

import logging
import os
from collections.abc import Sequence
from configparser import ConfigParser
from pathlib import Path
from typing import Any

import neat
from neat.config import ConfigParameter, DefaultClassConfig, UnknownConfigItemError, write_pretty_params

from neuroevo.compat.ini_file import BOOLEAN_KEYS, bare, read_ini
from neuroevo.errors import InputError, suggest

__all__ = ["Config", "ConfigParameter", "DefaultClassConfig", "UnknownConfigItemError", "write_pretty_params"]
log = logging.getLogger(__name__)
Section = dict[str, Any]

NEAT_PARAMETERS = (
    ConfigParameter("pop_size", int),
    ConfigParameter("fitness_criterion", str),
    ConfigParameter("fitness_threshold", float),
    ConfigParameter("reset_on_extinction", bool),
    ConfigParameter("no_fitness_termination", bool, False),
)
KEYS_BY_MODULE = {
    "neat.species": ("compatibility_threshold",),
    "neat.stagnation": ("species_fitness_func", "max_stagnation", "species_elitism"),
    "neat.reproduction": ("elitism", "survival_threshold", "min_species_size"),
}
"""What the `parse_config` of each of these modules takes. It refuses any other key."""
GENOME_MODULES = ("neat.genome", "neat.iznn")
OPTIONS_OF_0_92 = {"activation": "sigmoid", "aggregation": "sum"}
"""The options of a file that lists none."""


class BadConfig(InputError, RuntimeError):
    """It is a RuntimeError too, because that is what neat-python raises."""


class Config(neat.Config):
    """The settings in an INI file, as neat-python's objects. The four types may be the script's own.

    Attributes:
        written_for_0_92: Whether the file lacks `no_fitness_termination`, which later releases require.
    """

    def __init__(
        self,
        genome_type: Any,
        reproduction_type: Any,
        species_set_type: Any,
        stagnation_type: Any,
        filename: str | os.PathLike[str],
        config_information: Any = None,
    ) -> None:
        self.genome_type = genome_type
        self.reproduction_type = reproduction_type
        self.species_set_type = species_set_type
        self.stagnation_type = stagnation_type
        self.config_information = config_information

        file = _ConfigFile(Path(filename))
        for key, value in file.neat_section().items():
            setattr(self, key, value)
        self.genome_config = file.genome_section(genome_type)
        self.species_set_config = file.other_section(species_set_type)
        self.stagnation_config = file.other_section(stagnation_type)
        self.reproduction_config = file.other_section(reproduction_type)


class _ConfigFile:
    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise BadConfig(f"No such config file: {path.absolute()}")
        self._path = path
        self._parser = read_ini(path)

    def neat_section(self) -> Section:
        texts = _tidied(self._texts("NEAT"))
        self._warn_of_unknown_keys("NEAT", texts, ["seed", *(parameter.name for parameter in NEAT_PARAMETERS)])
        values = {one.name: self._parsed("NEAT", one.interpret, texts) for one in NEAT_PARAMETERS}
        values["written_for_0_92"] = "no_fitness_termination" not in texts
        values["seed"] = None
        if texts.get("seed", "").lower() not in ("", "none"):
            values["seed"] = self._parsed("NEAT", ConfigParameter("seed", int).interpret, texts)
        return values

    def genome_section(self, kind: Any) -> Any:
        name = kind.__name__
        texts = self._texts(name)
        if not issubclass(kind, neat.DefaultGenome):
            return kind.parse_config(texts)

        is_standard = kind.parse_config.__module__ in GENOME_MODULES
        # A class that parses its own section may read any key, and those that are not neat-python's stay as written.
        texts |= _tidied({key: text for key, text in texts.items() if is_standard or _is_standard_choice(key)})
        given = dict(texts)
        unlisted = _set_aside_unlisted_defaults(given)
        section = self._parsed(name, kind.parse_config, given) if is_standard else kind.parse_config(given)
        if isinstance(section, neat.genome.DefaultGenomeConfig):
            vars(section).update(unlisted)
            _complete_as_in_0_92(section)
        if is_standard:
            self._warn_of_unknown_keys(name, texts, [parameter.name for parameter in section._params])
        return section

    def other_section(self, kind: Any) -> Any:
        name = kind.__name__
        texts = self._texts(name)
        known = KEYS_BY_MODULE.get(kind.parse_config.__module__)
        if known is None:
            return kind.parse_config(texts)
        self._warn_of_unknown_keys(name, texts, known)
        return self._parsed(name, kind.parse_config, _tidied({key: texts[key] for key in known if key in texts}))

    def _texts(self, name: str) -> Section:
        for section in self._parser.sections():
            if section.strip().lower() == name.lower():
                return dict(self._parser[section])
        sections = ", ".join(f"[{section}]" for section in self._parser.sections())
        raise BadConfig(f"{self._path} has no section [{name}], for the class of that name. It has {sections}.")

    def _parsed(self, name: str, parse: Any, texts: Section) -> Any:
        """Calls one of neat-python's parsers, whose errors name no file, and some of which say nothing at all."""
        try:
            return parse(texts)
        except RuntimeError as error:
            raise BadConfig(f"{self._path}, [{name}]: {error}") from None
        except (AssertionError, ValueError):
            choices = ", ".join(neat.genome.DefaultGenomeConfig.allowed_connectivity)
            raise BadConfig(
                f"{self._path}, [{name}]: initial_connection is '{texts.get('initial_connection')}', and must be one "
                f"of {choices}. A partial one is followed by its share of links, as in 'partial_direct 0.5'."
            ) from None

    def _warn_of_unknown_keys(self, name: str, texts: Section, known: Sequence[str]) -> None:
        for key in texts:
            if key not in known:
                advice = suggest(key, known, f"neat-python {neat.__version__} has no such setting there.")
                log.warning("%s, [%s]: %s has no effect. %s", self._path, name, key, advice)


def _is_standard_choice(key: str) -> bool:
    return key in BOOLEAN_KEYS or key.startswith(tuple(OPTIONS_OF_0_92))


def _tidied(texts: Section) -> Section:
    """Values in the one spelling that neat-python reads: booleans as words, and lists with single spaces."""
    tidy = {}
    for key, text in texts.items():
        value = bare(text)
        if key in BOOLEAN_KEYS and value.lower() in ConfigParser.BOOLEAN_STATES:
            value = str(ConfigParser.BOOLEAN_STATES[value.lower()])
        elif key.endswith("_options"):
            value = " ".join(value.replace(",", " ").split())
        tidy[key] = value
    return tidy


def _set_aside_unlisted_defaults(texts: Section) -> Section:
    """Returns the default activation and aggregation if they are not among their options, which 0.92 allowed.

    neat-python now refuses those, so `texts` gets "random" in their place.
    """
    unlisted = {}
    for attribute in OPTIONS_OF_0_92:
        default = texts.get(f"{attribute}_default")
        if default is not None and default not in texts.get(f"{attribute}_options", "").split():
            unlisted[f"{attribute}_default"] = default
            texts[f"{attribute}_default"] = "random"
    return unlisted


def _complete_as_in_0_92(section: Any) -> None:
    """Replaces those of today's defaults that do not work, and lets genomes mutate without a Population."""
    if section.single_structural_mutation == "false":  # The default is this text, which counts as true.
        section.single_structural_mutation = False
    for attribute, option in OPTIONS_OF_0_92.items():
        if getattr(section, f"{attribute}_options", None) == "":
            setattr(section, f"{attribute}_options", [option])
    section.innovation_tracker = neat.InnovationTracker()
