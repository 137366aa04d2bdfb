"""An archive or a front as a file. It is packed as a checkpoint is, and has a format version of its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neuroevo.errors import InputError
from neuroevo.networks.genes import Genes
from neuroevo.networks.names import code_of
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.storage.checkpoint import DamagedCheckpoint, encode, read_packed
from neuroevo.storage.same_topology import SameTopology

FORMAT = "neuroevo-archive"
VERSION = 3
"""Version 2 lets networks name their kind, and 3 lets them share a topology. The oldest that will do is written."""


@dataclass(frozen=True, eq=False)
class StoredArchive:
    """An archive as read from its file: the fields of an algorithm's `Archive`, and a template for its members."""

    path: Path
    kind: str
    genes: Genes | SameTopology
    keys: Ints
    fitness: Floats
    names: Sequence[str]
    values: Floats
    ranges: Sequence[tuple[float, float]]
    cells: int
    template: dict[str, Any]
    """The data of a saved controller. With a member's nodes and links put in, it is that member's controller."""
    clipped: dict[str, bool]
    """For each scenario's label, whether outputs are clipped to become actions."""


@dataclass(frozen=True, eq=False)
class ArchiveFile:
    """An archive that is waiting to be written."""

    fields: Callable[[], dict[str, Any]]
    """Gathers the archive's fields. It is called only if the file is really written."""

    def content(self) -> bytes:
        fields = self.fields()
        return encode({"format": FORMAT, "version": _oldest_version_for(fields), **fields})


def _oldest_version_for(fields: dict[str, Any]) -> int:
    if isinstance(fields["genes"], SameTopology):
        return 3
    return 2 if "kind" in fields["template"]["network"] else 1


def read_archive(path: Path) -> StoredArchive:
    try:
        is_checkpoint = path.parent.name == "checkpoints"
        stored = {} if is_checkpoint else read_packed(path, VERSION)
        if stored.pop("format", None) != FORMAT:
            raise InputError(f"{path} is not an archive. A run keeps those in archives/, and champions in champions/.")
        del stored["version"]
        for name in stored["template"]["network"].get("activations") or ():
            code_of(name)  # Registers a user's activation, so that the genes can refer to it.
        genes = stored["genes"]
        stored["genes"] = SameTopology.restored(genes) if isinstance(genes, dict) else Genes(*genes)
        return StoredArchive(path, **stored)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except (DamagedCheckpoint, KeyError, TypeError):
        raise InputError(f"{path} is damaged. `neuroevo resume` on its run writes it again.") from None
