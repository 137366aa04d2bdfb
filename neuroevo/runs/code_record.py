"""The digests of the user's code that a run's folder keeps, so that a change is noticed."""

import json
import logging
from pathlib import Path

from neuroevo.settings.plugins import Provenance
from neuroevo.storage.files import json_text, write_atomically
from neuroevo.storage.run_folder import RunFolder

log = logging.getLogger(__name__)


def _record(folder: RunFolder) -> Path:
    return folder.inputs / "code.json"


def record_code(folder: RunFolder, provenance: Provenance) -> None:
    if provenance.digests:
        write_atomically(_record(folder), json_text(provenance.digests))


def recorded_code(folder: RunFolder) -> dict[str, str]:
    try:
        return dict(json.loads(_record(folder).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def warn_of_changed_code(folder: RunFolder, provenance: Provenance, consequence: str) -> None:
    """A file that has only moved is no change."""
    then = recorded_code(folder)
    for file, digest in provenance.digests.items():
        if file in then and then[file] != digest:
            log.warning("%s has changed since %s last used it, so %s.", file, folder.path, consequence)
        elif digest not in then.values():
            log.warning("%s has no record of using %s as it is now, so %s.", folder.path, file, consequence)
