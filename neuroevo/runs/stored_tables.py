"""A stored run's tables: where they are now, and which version of the reading they had."""

from copy import deepcopy
from dataclasses import replace

from neuroevo.config.raw_config import RawConfig
from neuroevo.scenarios.dataset.stored import DATASET, params_to_restore
from neuroevo.search.baselines import stored_baselines
from neuroevo.storage.run_folder import RunFolder


def with_same_tables(stored: RawConfig, folder: RunFolder) -> RawConfig:
    """Returns a run's config with the parameters that give each table's rows as the run had them."""
    data = deepcopy(stored.data)
    for label, entry in (data.get("scenarios") or {}).items():
        if entry.get("use") == DATASET:
            played = stored_baselines(folder).get(label)
            for owner in (entry, *(entry.get("stages") or ())):
                params = owner.get("params") or {}
                owner["params"] = params | params_to_restore(played.id if played else "", params, folder.path)
    return replace(stored, data=data)
