"""A checkpoint: a zip of `state.json` and numpy arrays, each with its CRC-32. Nothing is pickled."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.storage.files import refuse_newer

VERSION = 5
STATE = "state.json"
ARRAY = "$array"
"""In the JSON, an object with this key stands for the array in the file that it names."""
_LARGEST_PLAIN_MEMBER = 2**30


class DamagedCheckpoint(Exception):
    pass


def encode(state: dict[str, Any]) -> bytes:
    """`state` holds JSON values and, anywhere among them, arrays and objects whose `stored()` gives more of those."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:

        def as_json(value: Any) -> Any:
            if not isinstance(value, np.ndarray):
                return value.stored()
            name = f"{len(archive.filelist)}.npy"
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=value.nbytes > _LARGEST_PLAIN_MEMBER) as member:
                np.lib.format.write_array(member, value, allow_pickle=False)
            return {ARRAY: name}

        text = json.dumps({"version": VERSION, **state}, default=as_json)
        archive.writestr(zipfile.ZipInfo(STATE), text)
    return buffer.getvalue()


def decode(content: bytes) -> dict[str, Any]:
    """Takes back what `encode` gave."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:

        def from_json(item: dict[str, Any]) -> Any:
            if ARRAY not in item:
                return item
            return np.load(io.BytesIO(archive.read(item[ARRAY])), allow_pickle=False)

        return dict(json.loads(archive.read(STATE), object_hook=from_json))


def read_checkpoint(path: Path) -> dict[str, Any]:
    state = read_packed(path, VERSION)
    if not {"generation", "config", "environment", "populations"} <= state.keys():
        raise DamagedCheckpoint(f"{path} is damaged (parts of it are missing)")
    return state


def read_packed(path: Path, newest: int) -> dict[str, Any]:
    """Reads a file that `encode` made. One whose version is above `newest` is refused before its arrays are read."""
    content = path.read_bytes()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            version = json.loads(archive.read(STATE))["version"]
        state = decode(content) if version in range(1, newest + 1) else {}
    except Exception as error:  # Damage surfaces from zipfile, json and numpy as almost any exception.
        raise DamagedCheckpoint(f"{path} is damaged ({error})") from None
    refuse_newer(path, version, newest)
    return state
