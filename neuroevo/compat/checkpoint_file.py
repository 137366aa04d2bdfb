"""The files that `neat.Checkpointer` writes: packed as a run's checkpoints are, and then compressed with gzip."""

import gzip
import logging
import pickle
import random
import re
import zlib
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

from neuroevo.algorithms.neat_python.breeder import no_cycle_collection, random_state, restored_random_state
from neuroevo.compat.object_graph import NotData, Packer, Unpacker, name_of
from neuroevo.compat.own_classes import STANDARD_TYPES
from neuroevo.compat.population import Population, owner_of, upcoming_generation
from neuroevo.compat.reproduction import Reproduction
from neuroevo.compat.species_set import new_species_set
from neuroevo.errors import InputError
from neuroevo.storage.checkpoint import decode, encode
from neuroevo.storage.files import refuse_newer, write_atomically

log = logging.getLogger(__name__)
FORMAT = "neuroevo-neat-checkpoint"
VERSION = 1
COMPRESSION = 3
Stored = dict[str, Any]


class Saved(NamedTuple):
    """What a script hands over to be saved."""

    config: Any
    population: dict[int, Any]
    species_set: Any
    generation: Any
    """Usually a number. Scripts also pass text, to name the file."""


@no_cycle_collection()
def write_checkpoint(path: Path, saved: Saved) -> dict[str, str]:
    """Returns the attributes that had to be left out, with their types."""
    packer = Packer()
    try:
        for key in STANDARD_TYPES:
            name_of(getattr(saved.config, key))
        stored = {
            "config": packer.pack(saved.config),
            "population": [[packer.pack(key), packer.pack(genome)] for key, genome in saved.population.items()],
            "species_set": packer.pack(vars(saved.species_set) | {"reporters": None}),
        }
    except NotData as name:
        raise InputError(
            f"{path} cannot hold {name}. A class must be at a module's top level, with its state in attributes."
        ) from None
    stored |= {"format": FORMAT, "version": VERSION, "objects": packer.objects, **_numbers(saved)}
    stored["random"] = random_state(random.getstate())
    write_atomically(path, gzip.compress(encode(stored), COMPRESSION, mtime=0))
    return packer.left_out


def _numbers(saved: Saved) -> Stored:
    """The counters. `generation` is what the script calls the checkpoint, and `upcoming` is scored next."""
    owner = owner_of(saved.species_set)
    label = int(saved.generation) if str(saved.generation).isdecimal() else None
    upcoming = upcoming_generation(owner) if owner else label or 0
    is_ours = owner and isinstance(owner.reproduction, Reproduction)
    tracker = getattr(saved.config.genome_config, "innovation_tracker", None)
    return {
        "generation": upcoming if label is None else label,
        "upcoming": upcoming,
        "reproduction": owner.reproduction.state() if owner and is_ours else None,
        "last_innovation": tracker.global_counter if tracker else 0,
    }


def read_checkpoint(path: Path) -> Stored:
    """Reads a checkpoint, which may lie under the number that another release of neat-python would have given it."""
    if not path.exists() and (stored := _under_other_number(path)):
        return stored
    return _read(path)


def _under_other_number(path: Path) -> Stored | None:
    """neat-python 0.92 named a checkpoint after the generation that had ended, and 2.0 after the one that is next."""
    name = re.fullmatch(r"(.*?)(\d+)", path.name)
    if not name:
        return None
    asked = int(name[2])
    for number, upcoming in ((asked + 1, asked + 1), (asked - 1, asked)):
        other = path.with_name(f"{name[1]}{number}")
        try:
            stored = _read(other)
        except (OSError, InputError):
            continue
        if stored["upcoming"] == upcoming:
            log.warning("There is no %s. Restoring %s, as another neat-python would have numbered it.", path, other)
            return stored | {"generation": asked}
    return None


def _read(path: Path) -> Stored:
    compressed = path.read_bytes()  # Scripts catch its FileNotFoundError, and start afresh.
    try:
        content = gzip.decompress(compressed)
        stored = {} if content.startswith(pickle.PROTO) else decode(content)
    except (OSError, EOFError, ValueError, KeyError, TypeError, zlib.error, BadZipFile) as error:
        raise InputError(f"{path} is damaged, or is not a Checkpointer's file ({error}).") from None
    if content.startswith(pickle.PROTO):
        raise InputError(
            f"{path} is a pickle, as neat-python's own Checkpointer writes. Opening one can run any code, so ours does "
            "not. If you trust it: generation, _, genomes, _, _ = pickle.load(gzip.open(file)), and then "
            "neat.Population(config, (genomes, None, generation))."
        )
    if stored.get("format") != FORMAT:
        raise InputError(f"{path} is not a Checkpointer's file.")
    refuse_newer(path, stored["version"], VERSION)
    return stored


@no_cycle_collection()
def restored(path: Path, kind: type[Population], new_config: Any) -> Population:
    """A population of this class that goes on from a checkpoint. `random` is put back as it was."""
    stored = read_checkpoint(path)
    unpacker = Unpacker(stored["objects"])
    try:
        config = unpacker.unpack(stored["config"]) if new_config is None else new_config
        genomes = dict(unpacker.unpack(stored["population"]))
        species_attributes = unpacker.unpack(stored["species_set"])
    except NotData as name:
        raise InputError(f"{path} needs {name}. Define or import it before you restore the checkpoint.") from None
    for function in dict.fromkeys(unpacker.missing_functions):
        log.warning("%s names %s, which is not defined here. Add it to the restored config again.", path, function)

    species_set = new_species_set(config, None)
    vars(species_set).update(species_attributes)
    if new_config is not None:
        species_set.species_set_config = new_config.species_set_config
    _shift_dates(species_set, stored["generation"] - stored["upcoming"])

    population = kind(config, (genomes, species_set, stored["generation"]))
    if stored["reproduction"] and isinstance(population.reproduction, Reproduction):
        population.reproduction.restore(stored["reproduction"])
    elif tracker := getattr(population.reproduction, "innovation_tracker", None):
        tracker.global_counter = max(tracker.global_counter, stored["last_innovation"])
    random.setstate(restored_random_state(stored["random"]))
    return population


def _shift_dates(species_set: Any, generations: int) -> None:
    """A restored population counts on from its checkpoint's number. Its species must still stagnate when they would."""
    if generations:
        for species in species_set.species.values():
            species.created += generations
            species.last_improved += generations
