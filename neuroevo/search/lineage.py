"""The record of ancestors, for the genomes that are alive and for the best ones.

Each genome's line goes through its fitter parent, whose topology it has. Lines that died out are forgotten, and
when the rest grow long, every other old generation is left out of them. So the record stays bounded.
"""

import numpy as np

from neuroevo.algorithms.contract import Genealogy
from neuroevo.numerics.arrays import Bools, Floats, Ints, Structs
from neuroevo.numerics.compiler import compiled

RECORD = np.dtype(
    [
        ("key", "<i8"),
        ("generation", "<i8"),
        ("parent", "<i8"),
        ("mate", "<i8"),
        ("species", "<i8"),
        ("nodes", "<i8"),
        ("links", "<i8"),
        ("previous", "<i8"),
        ("fitness", "<f8"),
    ]
)
"""One genome's record. `previous` is the position of its nearest ancestor on record, or -1."""
MOST_ANCESTORS = 2000
RECORDS_PER_LIVING_GENOME = 4
"""Old generations are thinned out once there are more records than MOST_ANCESTORS and this many per living genome."""
RECENT_GENERATIONS = 20
"""So many of the latest generations are never thinned out."""


def no_lineage() -> Structs:
    return np.zeros(0, RECORD)


def extended(
    records: Structs, generation: int, genealogy: Genealogy, fitness: Floats, sizes: tuple[Ints, Ints], best: list[int]
) -> Structs:
    """Returns the records with a generation's new genomes added, and without the lines that have died out.

    `sizes` are each genome's numbers of nodes and of links. The genomes whose keys are in `best` count as alive.
    """
    # Keys rise with birth, so the new genomes are those beyond the last key, and the records stay sorted.
    last_key = records["key"][-1] if len(records) else 0
    born = np.flatnonzero(genealogy.keys > last_key)
    born = born[np.argsort(genealogy.keys[born], kind="stable")]

    known = len(records)
    grown = np.empty(known + len(born), RECORD)
    grown[:known] = records
    new = grown[known:]
    nodes, links = sizes
    new["key"] = genealogy.keys[born]
    new["generation"] = generation
    new["fitness"] = fitness[born]
    new["parent"], new["mate"] = genealogy.parents[born].T
    new["species"] = genealogy.species[born]
    new["nodes"] = nodes[born]
    new["links"] = links[born]
    new["previous"] = _positions(records, new["parent"])

    older_living_keys = np.concatenate([np.delete(genealogy.keys, born), genealogy.kept, best])
    positions = _positions(records, older_living_keys)
    alive = np.zeros(len(grown), bool)
    alive[known:] = True
    alive[positions[positions >= 0]] = True
    return _pruned(grown, alive, generation)


def _positions(records: Structs, keys: Ints) -> Ints:
    """Returns the position of each key's record, or -1 where it has none."""
    if not len(records):
        return np.full(len(keys), -1)
    known = np.ascontiguousarray(records["key"])
    positions = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    return np.where(known[positions] == keys, positions, -1)


def _pruned(records: Structs, alive: Bools, generation: int) -> Structs:
    """Keeps the living and their ancestors. If those are too many, every other old generation is left out."""
    wanted = alive.copy()
    _mark_ancestors(records, wanted)
    if wanted.sum() > MOST_ANCESTORS + RECORDS_PER_LIVING_GENOME * alive.sum():
        is_old = records["generation"] < generation - RECENT_GENERATIONS
        old_generations = np.unique(records["generation"][wanted & is_old])
        is_left_out = np.isin(records["generation"], old_generations[1::2])
        wanted &= alive | ~is_left_out
    kept = _compact(records, wanted, np.empty(len(records), np.int64))
    return records[:kept]


@compiled
def _mark_ancestors(records: Structs, wanted: Bools) -> None:
    """Marks the ancestors of wanted records as wanted. An ancestor comes earlier, so one backward pass does it."""
    for index in range(len(records) - 1, -1, -1):
        if wanted[index] and records[index].previous >= 0:
            wanted[records[index].previous] = True


@compiled
def _compact(records: Structs, wanted: Bools, nearest: Ints) -> int:
    """Moves the wanted records to the front, and returns how many there are.

    `nearest` is scratch space. For each old position, it gets the new position of that record or, if the record is
    dropped, of its nearest ancestor that is kept.
    """
    kept = 0
    for index in range(len(records)):
        previous = nearest[records[index].previous] if records[index].previous >= 0 else -1
        nearest[index] = kept if wanted[index] else previous
        if wanted[index]:
            records[kept] = records[index]
            records[kept].previous = previous
            kept += 1
    return kept


def line_of(records: Structs, key: int) -> Structs:
    """Returns the records of a genome and its ancestors, the earliest first."""
    line = []
    (position,) = _positions(records, np.array([key]))
    while position >= 0:
        line.append(position)
        position = records["previous"][position]
    return records[line[::-1]]
