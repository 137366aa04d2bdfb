"""What a `Search` hands to its caller: a generation to score, and its archive."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from neuroevo.algorithms.contract import Archive
from neuroevo.algorithms.vectors import Vectors
from neuroevo.algorithms.weight_rows import WeightRows
from neuroevo.engine.agent import Agent
from neuroevo.errors import InputError
from neuroevo.networks.batch import NetworkBatch
from neuroevo.networks.controller import Controller
from neuroevo.networks.encodings import Encoding, FixedTopology
from neuroevo.numerics.arrays import Floats
from neuroevo.search.describing import Description

if TYPE_CHECKING:
    import pandas as pd


class Batch(NetworkBatch):
    """One generation of a `Search`: a `NetworkBatch` that also has its genomes' `weights`."""

    def __init__(self, networks: Controller, inputs: int, outputs: int, encoding: Encoding) -> None:
        super().__init__(networks, inputs, outputs, networks.remembers)
        self._encoding = encoding

    @property
    def weights(self) -> Floats:
        """A copy of the genomes as [genome, dimension]: the vectors, or the numbers of networks that have one shape.

        For feed-forward layers, those are each layer's weights as [before, after], and then each layer's biases.
        """
        networks: Any = self._networks
        if hasattr(networks, "weights"):
            return np.array(networks.weights)
        if isinstance(self._encoding, FixedTopology):
            genomes = (networks.genes.between(index, index + 1) for index in range(len(self)))
            return np.array([self._encoding.encode(genes) for genes in genomes])
        raise InputError(
            "This algorithm evolves the networks' shapes too, so they have no matrix of weights. "
            "Use `activate`, or a search over weights such as cmaes."
        )

    def activate(self, rows: ArrayLike) -> Floats:
        if isinstance(self._networks, Vectors):
            raise InputError("A search with `dimensions` has no networks to activate. Its vectors are `weights`.")
        return super().activate(rows)


class SearchArchive:
    """The archive or front of a `Search`, as it was when you took it. Its members are numbered from 0.

    Attributes:
        coverage: The share of the cells that have a member. None for an archive without cells.
        qd_score: The sum of the members' fitness above 0, or above the first generation's worst if that is lower.
            None for an archive without cells.
    """

    def __init__(self, archive: Archive, statistics: dict[str, float], describe: Callable[[Any], Description]) -> None:
        """`describe` gives the saved form of one genome."""
        self.coverage = statistics.get("coverage")
        self.qd_score = statistics.get("qd_score")
        self._archive = archive
        self._describe = describe

    def __len__(self) -> int:
        return len(self._archive.keys)

    def __repr__(self) -> str:
        return f"<archive of {len(self):,} members over {', '.join(self._archive.names)}>"

    def to_frame(self) -> pd.DataFrame:
        """A row for each member: its `fitness`, its behaviours or objectives by name, and its genome.

        A genome of weights is in the columns `weight_0`, `weight_1` and so on. Others have `nodes` and `links`.
        """
        import pandas as pd

        archive = self._archive
        columns = {"fitness": archive.fitness} | dict(zip(archive.names, archive.values.T, strict=True))
        if isinstance(archive.genes, WeightRows):
            genomes = pd.DataFrame(archive.genes.matrix()).add_prefix("weight_")
        else:
            nodes, links = archive.genes.sizes()
            genomes = pd.DataFrame({"nodes": nodes, "links": links})
        # A behaviour or an objective may itself be `nodes` or `links`.
        genomes = genomes.drop(columns=list(columns), errors="ignore")
        return pd.DataFrame(columns).join(genomes).rename_axis("member")

    def member(self, index: int) -> Any:
        """One member, in the form of `Search.best`: a function of one row of inputs, or a vector."""
        return usable(self._description(index))

    def save_member(self, index: int, path: str | Path) -> Path:
        """Writes one member as a saved controller, which `load`, `load_genome` and `export` take."""
        return written(self._description(index), Path(path))

    def _description(self, index: int) -> Description:
        if not isinstance(index, int | np.integer) or not 0 <= index < len(self):
            raise InputError(f"The archive has {len(self):,} members, numbered from 0, and {index!r} is none of them.")
        genome = self._archive.genes.take(np.array([index]))
        return self._describe(genome.matrix() if isinstance(genome, WeightRows) else genome)


def usable(description: Description) -> Any:
    """A vector as an array, or a network as a function from one row of inputs to its raw outputs."""
    data = description.data()
    if "vector" in data:
        return np.array(data["vector"])
    ((label, binding),) = description.saved.scenarios.items()
    return Agent(description.saved.controller(label), binding.observations, binding.actions, clipped=False)


def written(description: Description, path: Path) -> Path:
    if "vector" in description.data():
        raise InputError("A plain vector is no controller. Write it with numpy, as in np.save(path, search.best).")
    description.saved.write(path)
    return path
