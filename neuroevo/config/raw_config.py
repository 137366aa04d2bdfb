"""From what a user wrote, with their overrides, to a validated config."""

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
"""Stands in `warm_start` for genome objects. It is where a run's folder keeps them."""
AMERICAN = {"normalize": "normalise", "behavior": "behaviour", "neighbors": "neighbours"}
LABEL = re.compile(r"\w[\w-]{0,99}")
_FILE_NAME = re.compile(r"\.(ya?ml|json|[ct]sv|npz#\d+|py:[\w.]+)$", re.IGNORECASE)
_INI_SECTION = re.compile(rb"^\W{0,3}\[(NEAT|DefaultGenome|phenotype|genetic)\]", re.MULTILINE)


@dataclass(frozen=True)
class RawConfig:
    """A config that has not been validated yet."""

    data: dict[str, Any]
    source: str
    folder: Path = Path()
    """Where its relative paths start."""
    overrides: tuple[str, ...] = ()
    """The dotted keys that were set afterwards."""
    genomes: tuple[Any, ...] = ()
    """neat-python's, which were given in `warm_start`."""

    def changed(self, changes: Mapping[str, Any] | None) -> "RawConfig":
        """With values set at dotted keys. Their relative paths start from the working folder, as a shell's do."""
        data, genomes = deepcopy(self.data), list(self.genomes)
        for dotted, given in (changes or {}).items():
            value = _as_data(given, genomes)
            set_at(data, dotted, value if self.folder == Path() else _anchored(dotted, value))
            data = _in_long_form(data, self.source)
        return replace(self, data=data, overrides=(*self.overrides, *(changes or ())), genomes=tuple(genomes))

    def portable(self) -> dict[str, Any]:
        """With paths that work from any folder."""
        return dict(_anchored("", self.data, self.folder))

    def source_of(self, key: str) -> str:
        """The file, and the overrides that lie on the way to a dotted key or within it."""
        path = f"{key}.".lower()
        blamed = [one for one in self.overrides if path.startswith(f"{one}.".lower()) or one.lower().startswith(path)]
        return f"{self.source} with {', '.join(blamed)} set" if blamed else self.source

    def error(self, key: str, problem: str) -> InputError:
        return InputError(f"{self.source_of(key)}: {key}: {problem}")

    @contextmanager
    def reporting_at(self, key: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if str(error).startswith(self.source):
                raise
            raise self.error(key, str(error)) from error.__cause__

    def validated(self) -> Config:
        if not self.data.get("scenarios"):
            validate(Config, {**self.data, "scenarios": {"any": {"use": ""}}}, self.source_of, homes=homes())
            raise self.error("scenarios", "this is required. Add a line such as `scenarios: [pong]`.")
        unlimited = {"generations": MAX_GENERATIONS} if self.data.get("budget") else {}
        return validate(Config, unlimited | self.data, self.source_of, homes=homes())


def _as_data(value: Any, genomes: list[Any]) -> Any:
    """A copy, with references in place of classes and functions. Any neat-python genomes are moved to `genomes`."""
    if isinstance(value, Mapping):
        return {_as_data(key, genomes): _as_data(item, genomes) for key, item in value.items()}
    if isinstance(value, list | tuple | ValuesView):
        return [_as_data(item, genomes) for item in value]
    if hasattr(value, "connections") and hasattr(value, "nodes"):
        genomes.append(value)
        return GIVEN_GENOMES
    return reference_to(value) if callable(value) else deepcopy(value)


def _anchored(key: str, value: Any, folder: Path = Path()) -> Any:
    if isinstance(value, Mapping):
        return {_anchored("", name): _anchored(str(name), item, folder) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_anchored(key, item, folder) for item in value]
    is_path = isinstance(value, str | Path) and (key == "warm_start" or _FILE_NAME.search(str(value)))
    return str((folder / Path(value).expanduser()).absolute()) if is_path and value != GIVEN_GENOMES else value


def set_at(data: dict[str, Any], dotted: str, value: Any) -> None:
    *sections, last = dotted.split(".")
    for section in sections:
        section = _existing(data, section)
        if data.get(section) is None:
            data[section] = {}
        data = data[section]
        if not isinstance(data, dict):
            raise InputError(f"{dotted} cannot be set: `{section}` holds a value, not keys.")
    data[_existing(data, last)] = value


def _existing(data: dict[str, Any], key: str) -> str:
    return key if key in data else next((known for known in data if str(known).lower() == key.lower()), key)


def shipped(folder: str) -> Path:
    """One of the repository's folders: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


def is_config(source: str | Path | Mapping[str, Any]) -> bool:
    """As opposed to a run folder. A shipped config's name wins over that of a run in populations/."""
    if isinstance(source, Mapping) or Path(source).is_file():
        return True
    if (Path(source) / "config.yaml").is_file():
        return False
    return str(source).lower() in shipped_names() or not (RUNS / source).is_dir()


def shipped_names() -> list[str]:
    return sorted(path.stem for path in shipped("configs").glob("*.yaml"))


def read_config(config: str | Path | Mapping[str, Any]) -> RawConfig:
    """From a file, the name of a shipped config, or a dict of the same shape."""
    if isinstance(config, Mapping):
        genomes: list[Any] = []
        return RawConfig(_in_long_form(_as_data(config, genomes), "the config"), "the config", genomes=tuple(genomes))
    path = _find(Path(config))
    content = read_bytes(path)
    if _INI_SECTION.search(content.replace(b"\0", b"")):
        raise InputError(f"{path} is a neat-python INI file. Convert it with `neuroevo import-neat`.")
    data = parse_yaml(content, str(path))
    if not isinstance(data, dict):
        found = "the file is empty" if data is None else "expected 'key: value' lines"
        raise InputError(f"{path}: {found}. The least that a config needs is `scenarios: [pong]`.")
    if path.name == "config.yaml" and any((path.parent / name).exists() for name in ("run.json", "timing.csv")):
        data.setdefault("algorithm", dict(RELEASE_1_ALGORITHM))
    # A shipped config's own files lie beside it, and those that a user adds start from the working folder.
    data, folder = (data, path.parent) if path == Path(config) else (_anchored("", data, path.parent), Path())
    return RawConfig(_in_long_form({"name": path.stem[:100], **data}, str(path)), str(path), folder)


def _find(path: Path) -> Path:
    name = str(path).lower().removesuffix(".yaml")
    if path.exists() and not path.is_dir():
        return path
    if name in shipped_names():
        return shipped("configs") / f"{name}.yaml"
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a config. To continue a run, use `neuroevo resume`.")
    raise InputError(f"{path} is neither a file nor a shipped config. {suggest(name, shipped_names())}")


def _in_long_form(data: dict[str, Any], source: str) -> dict[str, Any]:
    """Scenarios and comparators as {label: {use: ...}}, and algorithms as {use: ...}, however they were written."""
    for section in ("scenarios", "comparators"):
        if data.get(section) or data.get(section) == []:
            entries: dict[str, Any] = {}
            for key, settings in _entries(data[section], f"{source}: {section}"):
                label = key if "use" in settings else _label_of(key)
                if label.lower() in map(str.lower, entries):
                    raise InputError(
                        f"{source}: {section}: '{label}' appears twice. Give one a key of its own, with `use: {key}`."
                    )
                if section == "scenarios" and not LABEL.fullmatch(label):
                    raise InputError(
                        f"{source}: scenarios: '{label}' names files, so keep it to letters, digits, - and _."
                    )
                entries[label] = {"use": key, **settings}
            data[section] = entries
    for owner in (data, *(data.get("scenarios") or {}).values()):
        for key in ("algorithm", "encoding"):
            if isinstance(owner.get(key), str):
                owner[key] = {"use": owner[key]}
        _respell(owner)
        _respell(owner.get("algorithm"))
    for entry in (data.get("comparators") or {}).values():
        _respell(entry)
    return data


def _respell(settings: Any) -> None:
    """A user's own algorithm may spell its settings as it likes."""
    if isinstance(settings, dict) and ("normalize" in settings or ":" not in str(settings.get("use"))):
        for american in AMERICAN.keys() & settings.keys():
            settings[AMERICAN[american]] = settings.pop(american)


def _entries(section: Any, place: str) -> list[tuple[str, dict[str, Any]]]:
    entries = []
    for item in section if isinstance(section, list | tuple) else [section]:
        if not isinstance(item, str | Mapping):
            raise InputError(f"{place}: expected names, not {item!r}.")
        for key, settings in (dict.fromkeys(item.split(",")) if isinstance(item, str) else item).items():
            if not isinstance(settings, Mapping | None):
                home = homes().get(key, f"Write `{key}: {{key: value}}`, or the name alone.")
                raise InputError(f"{place}.{key}: expected 'key: value' lines, not {settings!r}. {home}")
            entries.append((str(key).strip(), dict(settings or {})))
    return entries


def _label_of(reference: str) -> str:
    if ":" in reference:
        return re.sub(r"[^\w-]", "-", reference.rpartition(":")[2])
    return re.sub(r"[^\w-]", "-", reference.lower().replace("_", "-")).lstrip("-")
