"""Who descends from whom, for the genomes that are alive and for the best ones.

Each genome's line goes through its fitter parent, whose topology it has. Lines that died out are forgotten, and
when the rest grow long, every other old generation is left out of them. So the record stays bounded.
"""

import numpy as np

from neuroevo.algorithms.contract import Genealogy
from neuroevo.numerics.arrays import Bools, Floats, Ints, Structs
from neuroevo.numerics.compiler import compiled

RECORD = np.dtype(
    [(name, "<i8") for name in ("key", "generation", "parent", "mate", "species", "nodes", "links", "previous")]
    + [("fitness", "<f8")]
)
"""`previous` is the position of the nearest ancestor on record, or -1."""
MOST_ANCESTORS, RECENT_GENERATIONS = 2000, 20


def no_lineage() -> Structs:
    return np.zeros(0, RECORD)


def extended(
    records: Structs, generation: int, genealogy: Genealogy, fitness: Floats, sizes: tuple[Ints, Ints], best: list[int]
) -> Structs:
    """With a generation's newborn. Keys rise with birth, so records stay in their order."""
    born = np.flatnonzero(genealogy.keys > (records["key"][-1] if len(records) else 0))
    born = born[np.argsort(genealogy.keys[born], kind="stable")]
    known, grown = len(records), np.empty(len(records) + len(born), RECORD)
    grown[:known], new = records, grown[known:]
    new["key"], new["generation"], new["fitness"] = genealogy.keys[born], generation, fitness[born]
    new["parent"], new["mate"] = genealogy.parents[born].T
    new["species"], new["nodes"], new["links"] = genealogy.species[born], sizes[0][born], sizes[1][born]
    new["previous"] = _positions(records, new["parent"])
    alive = np.zeros(len(grown) + 1, bool)
    alive[known:] = True
    alive[_positions(records, np.concatenate([np.delete(genealogy.keys, born), genealogy.kept, best]))] = True
    return _pruned(grown, alive[:-1], generation)


def _positions(records: Structs, keys: Ints) -> Ints:
    if not len(records):
        return np.full(len(keys), -1)
    known = np.ascontiguousarray(records["key"])
    positions = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    return np.where(known[positions] == keys, positions, -1)


def _pruned(records: Structs, alive: Bools, generation: int) -> Structs:
    wanted = alive.copy()
    _mark_ancestors(records, wanted)
    if wanted.sum() > MOST_ANCESTORS + 4 * alive.sum():
        old = np.unique(records["generation"][wanted & (records["generation"] < generation - RECENT_GENERATIONS)])
        wanted &= alive | ~np.isin(records["generation"], old[1::2])
    return records[: _compact(records, wanted, np.empty(len(records), np.int64))]


@compiled
def _mark_ancestors(records: Structs, wanted: Bools) -> None:
    for index in range(len(records) - 1, -1, -1):
        if wanted[index] and records[index].previous >= 0:
            wanted[records[index].previous] = True


@compiled
def _compact(records: Structs, wanted: Bools, nearest: Ints) -> int:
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
    """A genome and its ancestors on record, the earliest first."""
    line, (position,) = [], _positions(records, np.array([key]))
    while position >= 0:
        line.append(position)
        position = records["previous"][position]
    return records[line[::-1]]
