"""Parses neat-python's INI files, as people write them."""

import configparser
import json
import re
from pathlib import Path

from neuroevo.errors import InputError
from neuroevo.settings.yaml_file import read_bytes

OLD_SECTIONS = {"phenotype", "genetic", "types"}
BOOLEAN_KEYS = (
    "feed_forward",
    "single_structural_mutation",
    "structural_mutation_surer",
    "enabled_default",
    "no_fitness_termination",
    "reset_on_extinction",
)
_COMMENT = re.compile(r"(^|\s)[#;].*")
_KEY_OR_SECTION = re.compile(r"\s*(\[|[\w ]+\s*[=:])")


def read_ini(path: Path) -> configparser.ConfigParser:
    """Parses an INI file, and checks that it is a neat-python config."""
    content = read_bytes(path)
    # Accents appear only in comments, so one in a legacy encoding can safely be replaced.
    text = content.decode(json.detect_encoding(content), "replace")
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_file(map(_tidied, text.splitlines()), str(path))
    except configparser.Error as error:
        raise InputError(f"{path} is not an INI file that neat-python could read: {error.message}") from None

    sections = {name.strip().lower() for name in parser.sections()}
    if "neat" not in sections:
        if sections & OLD_SECTIONS:
            raise InputError(
                f"{path} has the older layout of neat-python, from before its [NEAT] section, and cannot be converted. "
                "Write a new config, with its rates under `neat`."
            )
        raise InputError(f"{path} has no [NEAT] section, so it is not a neat-python config.")
    return parser


def _tidied(line: str) -> str:
    """A line without its comment. It stays indented only if it continues the value of the line before."""
    line = _COMMENT.sub("", line)
    return line.strip() if _KEY_OR_SECTION.match(line) else line


def bare(value: str) -> str:
    """The value of one of neat-python's own keys, without quotes, or a comment that touches it as in `50#genomes`."""
    return re.split("[#;]", value)[0].strip().strip("\"'")
