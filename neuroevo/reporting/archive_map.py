"""What a run's page needs to let its reader pick any member of an archive or a front."""

import shlex
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from neuroevo.algorithms.cells import Cells
from neuroevo.numerics.arrays import Floats
from neuroevo.storage.archive import StoredArchive, read_archive
from neuroevo.storage.run_folder import RunFolder

MOST_MEMBERS = 100_000
"""More would swell the page."""
DIGITS = 6
SHADES = 64
PLACEHOLDER = "MEMBER"


def archive_maps(folder: RunFolder, playable: bool) -> list[dict[str, Any]]:
    """Returns the values for archive_map.html, for each archive of a run. Only a `playable` member can be replayed."""
    archives = map(read_archive, sorted(folder.archive("*").parent.glob("*.npz")))
    return [_map_of(archive, playable) for archive in archives if len(archive.keys)]


def _map_of(archive: StoredArchive, playable: bool) -> dict[str, Any]:
    values: dict[str, Any] = {
        "name": archive.path.stem,
        "noun": "front" if archive.kind == "front" else "archive",
        "members": len(archive.keys),
        "axes": list(archive.names),
    }
    if len(archive.keys) > MOST_MEMBERS:
        return values
    # The script puts a member's number between the two parts of the quoted name.
    before, _, after = shlex.quote(f"{archive.path}#{PLACEHOLDER}").rpartition(PLACEHOLDER)
    nodes, links = archive.genes.sizes()
    values["data"] = {
        "names": list(archive.names),
        "ranges": list(archive.ranges) or [_range_of(column) for column in archive.values.T],
        "values": [_rounded(column) for column in archive.values.T],
        "fitness": _rounded(archive.fitness),
        "nodes": nodes.tolist(),
        "links": links.tolist(),
        "side": archive.cells,
        "levels": _levels(archive),
        "shades": [to_hex(shade) for shade in colormaps["viridis"](np.linspace(0, 1, SHADES))],
        "reference": [before, after],
        "playable": playable,
    }
    return values


def _levels(archive: StoredArchive) -> list[list[int]]:
    """For each axis of a grid, each member's cell along it. The page's rounded values could lie in a neighbour."""
    if not archive.cells:
        return []
    side = archive.cells
    cells = Cells(archive.names, archive.ranges, side, side ** len(archive.names)).index_of(archive.values)
    return [(cells // side**axis % side).tolist() for axis in range(len(archive.names))]


def _range_of(values: Floats) -> tuple[float, float]:
    """With a margin, so that no dot lies on the edge."""
    margin = float(np.ptp(values)) / 20 or 1
    return float(values.min()) - margin, float(values.max()) + margin


def _rounded(values: Floats) -> list[float]:
    return [float(f"{value:.{DIGITS}g}") for value in values.tolist()]
