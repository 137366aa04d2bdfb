"""A checkpoint: a zip of `state.json` and numpy arrays, each with its CRC-32. Nothing is pickled."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.storage.files import refuse_newer

VERSION = 2
STATE, ARRAY = "state.json", "$array"


class DamagedCheckpoint(Exception):
    pass


def encode(state: dict[str, Any]) -> bytes:
    """`state` holds JSON values and, anywhere among them, arrays and objects whose `stored()` gives more of those."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:

        def stow(array: Any) -> Any:
            if not isinstance(array, np.ndarray):
                return array.stored()
            name = f"{len(archive.filelist)}.npy"
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=array.nbytes > 2**30) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
            return {ARRAY: name}

        text = json.dumps({"version": VERSION, **state}, default=stow)
        archive.writestr(zipfile.ZipInfo(STATE), text)
    return buffer.getvalue()


def read_checkpoint(path: Path) -> dict[str, Any]:
    state = read_packed(path, VERSION)
    if not {"generation", "config", "environment", "populations"} <= state.keys():
        raise DamagedCheckpoint(f"{path} is damaged (parts of it are missing)")
    return state


def read_packed(path: Path, newest: int) -> dict[str, Any]:
    content = path.read_bytes()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            version = json.loads(archive.read(STATE))["version"]
            state = (
                json.loads(archive.read(STATE), object_hook=lambda item: _unstow(archive, item))
                if version in range(1, newest + 1)
                else {}
            )
    except Exception as error:  # Damage surfaces from zipfile, json and numpy as almost any exception.
        raise DamagedCheckpoint(f"{path} is damaged ({error})") from None
    refuse_newer(path, version, newest)
    return dict(state)


def _unstow(archive: zipfile.ZipFile, item: dict[str, Any]) -> Any:
    return np.load(io.BytesIO(archive.read(item[ARRAY])), allow_pickle=False) if ARRAY in item else item
