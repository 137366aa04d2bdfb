"""Reads the config that a user wrote, applies their overrides, and validates the result."""

import re
from collections.abc import Iterator, Mapping, ValuesView
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from neuroevo.config.schema import MAX_GENERATIONS, RELEASE_1_ALGORITHM, Config, homes
from neuroevo.errors import InputError, suggest
from neuroevo.settings.model import validate
from neuroevo.settings.plugins import reference_to
from neuroevo.settings.yaml_file import parse_yaml, read_bytes
from neuroevo.storage.run_folder import RUNS

GIVEN_GENOMES = "inputs/warm-start.npz"
"""The file in a run's folder that keeps genome objects given in `warm_start`. This path takes their place there."""
AMERICAN = {"normalize": "normalise", "behavior": "behaviour", "neighbors": "neighbours"}
LABEL = re.compile(r"\w[\w-]{0,99}")
_LONGEST_NAME = 100
_FILE_NAME = re.compile(r"\.(ya?ml|json|[ct]sv|npz#\d+|py:[\w.]+)$", re.IGNORECASE)
_INI_SECTION = re.compile(rb"^\W{0,3}\[(NEAT|DefaultGenome|phenotype|genetic)\]", re.MULTILINE)


@dataclass(frozen=True)
class RawConfig:
    """A config that has not been validated yet."""

    data: dict[str, Any]
    source: str
    folder: Path = Path()
    """The folder in which the config's relative paths start."""
    overrides: tuple[str, ...] = ()
    """The dotted keys that were set afterwards."""
    genomes: tuple[Any, ...] = ()
    """The neat-python genomes that were given in `warm_start`."""

    def changed(self, changes: Mapping[str, Any] | None) -> "RawConfig":
        """Returns a copy with values set at dotted keys.

        Relative paths among those values start from the working folder, as a shell's do.
        """
        data = deepcopy(self.data)
        genomes = list(self.genomes)
        for dotted, given in (changes or {}).items():
            value = _as_data(given, genomes)
            if self.folder != Path():
                value = _anchored(dotted, value)
            set_at(data, dotted, value)
            data = _in_long_form(data, self.source)
        return replace(self, data=data, overrides=(*self.overrides, *(changes or ())), genomes=tuple(genomes))

    def portable(self) -> dict[str, Any]:
        """Returns the data with absolute paths, so that it works from any folder."""
        return dict(_anchored("", self.data, self.folder))

    def source_of(self, key: str) -> str:
        """Names where a dotted key's value came from: the file, and any override of that key, above it or below it."""
        path = f"{key}.".lower()
        blamed = []
        for override in self.overrides:
            contains_key = path.startswith(f"{override}.".lower())
            is_within_key = override.lower().startswith(path)
            if contains_key or is_within_key:
                blamed.append(override)
        if blamed:
            return f"{self.source} with {', '.join(blamed)} set"
        return self.source

    def error(self, key: str, problem: str) -> InputError:
        return InputError(f"{self.source_of(key)}: {key}: {problem}")

    @contextmanager
    def reporting_at(self, key: str) -> Iterator[None]:
        """Adds the source and the key to any InputError from the block that does not name the source yet."""
        try:
            yield
        except InputError as error:
            if str(error).startswith(self.source):
                raise
            raise self.error(key, str(error)) from error.__cause__

    def validated(self) -> Config:
        if not self.data.get("scenarios"):
            # Any other mistake is reported first, since a misspelt key may be why the scenarios are missing.
            validate(Config, {**self.data, "scenarios": {"any": {"use": ""}}}, self.source_of, homes=homes())
            raise self.error("scenarios", "this is required. Add a line such as `scenarios: [pong]`.")
        defaults = {}
        if self.data.get("budget") or self.data.get("patience"):
            defaults["generations"] = MAX_GENERATIONS  # One of those ends the run instead.
        return validate(Config, defaults | self.data, self.source_of, homes=homes())


def _as_data(value: Any, genomes: list[Any]) -> Any:
    """Copies a value, with references in place of classes and functions. neat-python genomes move to `genomes`."""
    if isinstance(value, Mapping):
        return {_as_data(key, genomes): _as_data(item, genomes) for key, item in value.items()}
    if isinstance(value, list | tuple | ValuesView):
        return [_as_data(item, genomes) for item in value]
    is_genome = hasattr(value, "connections") and hasattr(value, "nodes")
    if is_genome:
        genomes.append(value)
        return GIVEN_GENOMES
    return reference_to(value) if callable(value) else deepcopy(value)


def _anchored(key: str, value: Any, folder: Path = Path()) -> Any:
    """Copies the value of a key, making each path in it absolute. Relative ones start from `folder`."""
    if isinstance(value, Mapping):
        return {_anchored("", name): _anchored(str(name), item, folder) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_anchored(key, item, folder) for item in value]
    is_path = isinstance(value, str | Path) and (key == "warm_start" or _FILE_NAME.search(str(value)))
    if is_path and value != GIVEN_GENOMES:
        return str((folder / Path(value).expanduser()).absolute())
    return value


def set_at(data: dict[str, Any], dotted: str, value: Any) -> None:
    """Sets a value at a dotted key, and creates any missing sections on the way."""
    *sections, last = dotted.split(".")
    if sections == ["budget"]:
        data["budget"] = None  # It has one unit, so a new one replaces the old.
    for section in sections:
        section = _existing(data, section)
        if data.get(section) is None:
            data[section] = {}
        data = data[section]
        if not isinstance(data, dict):
            raise InputError(f"{dotted} cannot be set: `{section}` holds a value, not keys.")
    data[_existing(data, last)] = value


def _existing(data: dict[str, Any], key: str) -> str:
    """Returns the key as `data` spells it, whatever the case, or unchanged if it is new."""
    if key in data:
        return key
    for known in data:
        if str(known).lower() == key.lower():
            return known
    return key


def shipped(folder: str) -> Path:
    """Finds a folder that ships with us. It is inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


def is_config(source: str | Path | Mapping[str, Any]) -> bool:
    """Whether `source` is a config and not a run. A shipped config's name wins over that of a run in populations/."""
    if isinstance(source, Mapping) or Path(source).is_file():
        return True
    if (Path(source) / "config.yaml").is_file():
        return False
    return str(source).lower() in shipped_names() or not (RUNS / source).is_dir()


def shipped_names() -> list[str]:
    return sorted(_shipped_configs())


def _shipped_configs() -> dict[str, Path]:
    """Returns each shipped config's file by its short name, which leaves out the folder that it is in."""
    folders = (shipped("configs"), shipped("configs") / "studies")
    return {path.stem: path for folder in folders for path in folder.glob("*.yaml")}


def read_config(config: str | Path | Mapping[str, Any]) -> RawConfig:
    """Reads a config from a file, the name of a shipped config, or a dict of the same shape."""
    if isinstance(config, Mapping):
        genomes: list[Any] = []
        data = _in_long_form(_as_data(config, genomes), "the config")
        return RawConfig(data, "the config", genomes=tuple(genomes))

    path = _find(Path(config))
    data = _read_file(path)
    folder = path.parent
    is_shipped = path != Path(config)
    if is_shipped:
        # A shipped config's own files lie beside it, and those that a user adds start from the working folder.
        data = _anchored("", data, folder)
        folder = Path()
    data = {"name": path.stem[:_LONGEST_NAME], **data}
    return RawConfig(_in_long_form(data, str(path)), str(path), folder)


def _read_file(path: Path) -> dict[str, Any]:
    content = read_bytes(path)
    # Without its zero bytes, a UTF-16 file matches too.
    if _INI_SECTION.search(content.replace(b"\0", b"")):
        raise InputError(f"{path} is a neat-python INI file. Convert it with `neuroevo import-neat`.")
    data = parse_yaml(content, str(path))
    if not isinstance(data, dict):
        found = "the file is empty" if data is None else "expected 'key: value' lines"
        raise InputError(f"{path}: {found}. The least that a config needs is `scenarios: [pong]`.")

    in_run_folder = any((path.parent / name).exists() for name in ("run.json", "timing.csv"))
    if path.name == "config.yaml" and in_run_folder:
        # A run's config that names no algorithm was written by release 1, whose algorithm it must keep.
        data.setdefault("algorithm", dict(RELEASE_1_ALGORITHM))
    return data


def _find(path: Path) -> Path:
    """Returns the path if it is a file, and otherwise the shipped config of that name."""
    name = str(path).lower().removesuffix(".yaml")
    if path.exists() and not path.is_dir():
        return path
    if name in shipped_names():
        return _shipped_configs()[name]
    # Earlier releases had the studies' configs in configs/ itself, and scripts written for them still look there.
    moved = path.parent / "studies" / path.name
    if path.parent.absolute().name == "configs" and moved.is_file():
        return moved
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a config. To continue a run, use `neuroevo resume`.")
    raise InputError(f"{path} is neither a file nor a shipped config. {suggest(name, shipped_names())}")


def _in_long_form(data: dict[str, Any], source: str) -> dict[str, Any]:
    """Expands a config's short forms, in place.

    Scenarios and comparators become {label: {use: ...}}, and algorithms, encodings and networks become {use: ...}.
    """
    for section in ("scenarios", "comparators"):
        if data.get(section) or data.get(section) == []:
            data[section] = _by_label(data[section], section, source)

    for owner in (data, *(data.get("scenarios") or {}).values()):
        for key in ("algorithm", "encoding", "network"):
            if isinstance(owner.get(key), str):
                owner[key] = {"use": owner[key]}
        _respell(owner)
        _respell(owner.get("algorithm"))
    for entry in (data.get("comparators") or {}).values():
        _respell(entry)
    return data


def _by_label(written: Any, section: str, source: str) -> dict[str, Any]:
    """Returns the scenarios or comparators as {label: {use: ...}}, however they were written."""
    entries: dict[str, Any] = {}
    for key, settings in _entries(written, f"{source}: {section}"):
        label = key if "use" in settings else _label_of(key)
        if label.lower() in map(str.lower, entries):
            raise InputError(
                f"{source}: {section}: '{label}' appears twice. Give one a key of its own, with `use: {key}`."
            )
        if section == "scenarios" and not LABEL.fullmatch(label):
            raise InputError(f"{source}: scenarios: '{label}' names files, so keep it to letters, digits, - and _.")
        entries[label] = {"use": key, **settings}
    return entries


def _respell(settings: Any) -> None:
    """Renames American spellings to ours. A user's own algorithm may spell its settings as it likes."""
    if not isinstance(settings, dict):
        return
    is_users_own = ":" in str(settings.get("use"))
    if is_users_own and "normalize" not in settings:
        return
    for american in AMERICAN.keys() & settings.keys():
        settings[AMERICAN[american]] = settings.pop(american)


def _entries(section: Any, place: str) -> list[tuple[str, dict[str, Any]]]:
    """Returns (name, settings) pairs from a mapping, from names with commas between them, or from a list of either."""
    items = section if isinstance(section, list | tuple) else [section]
    entries = []
    for item in items:
        if isinstance(item, str):
            item = dict.fromkeys(item.split(","))
        if not isinstance(item, Mapping):
            raise InputError(f"{place}: expected names, not {item!r}.")
        for key, settings in item.items():
            if not isinstance(settings, Mapping | None):
                advice = homes().get(key, f"Write `{key}: {{key: value}}`, or the name alone.")
                raise InputError(f"{place}.{key}: expected 'key: value' lines, not {settings!r}. {advice}")
            entries.append((str(key).strip(), dict(settings or {})))
    return entries


def _label_of(reference: str) -> str:
    """Derives a label that can name files. Of `file.py:Object` or `gym:Id`, it takes the part after the colon."""
    if ":" in reference:
        return re.sub(r"[^\w-]", "-", reference.rpartition(":")[2])
    return re.sub(r"[^\w-]", "-", reference.lower().replace("_", "-")).lstrip("-")
