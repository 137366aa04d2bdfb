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

FORMAT, VERSION = "neuroevo-archive", 1


@dataclass(frozen=True, eq=False)
class StoredArchive:
    """The fields of an algorithm's `Archive`, and what makes a saved controller of each member."""

    path: Path
    kind: str
    genes: Genes
    keys: Ints
    fitness: Floats
    names: Sequence[str]
    values: Floats
    ranges: Sequence[tuple[float, float]]
    cells: int
    template: dict[str, Any]
    """A saved controller's data, in which a member's nodes and links take the place of the present ones."""
    clipped: dict[str, bool]


@dataclass(frozen=True, eq=False)
class ArchiveFile:
    fields: Callable[[], dict[str, Any]]
    """They are gathered only if the file is written."""

    def content(self) -> bytes:
        return encode({"format": FORMAT, "version": VERSION, **self.fields()})


def read_archive(path: Path) -> StoredArchive:
    try:
        stored = read_packed(path, VERSION) if path.parent.name != "checkpoints" else {}
        if stored.pop("format", None) != FORMAT:
            raise InputError(f"{path} is not an archive. A run keeps those in archives/, and champions in champions/.")
        del stored["version"]
        for name in stored["template"]["network"].get("activations") or ():
            code_of(name)  # So that genes can name it.
        stored["genes"] = Genes(*stored["genes"])
        return StoredArchive(path, **stored)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except (DamagedCheckpoint, KeyError, TypeError):
        raise InputError(f"{path} is damaged. `neuroevo resume` on its run writes it again.") from None
