"""A stored run's tables: where they are now, and how they were read then."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np

from neuroevo.config.raw_config import RawConfig
from neuroevo.networks.genes import Genes, starts
from neuroevo.scenarios.dataset.stored import DATASET, params_to_restore
from neuroevo.search.baselines import stored_baselines
from neuroevo.settings.model import validate
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.saved_controller import Binding, SavedController
from neuroevo.storage.saved_network import SavedNetwork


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


def without_other_stretches(
    genes: Genes, champion: SavedController, inputs: Sequence[str]
) -> tuple[Genes, SavedNetwork]:
    """For a warm start: removes the links from stretches of a table's numbers that are not among these `inputs`.

    Other training rows cut a column at other knots, which is no reason to refuse the network.
    """
    network = champion.network
    assert network
    columns_by_stretch: dict[str, str] = {}
    for binding in champion.scenarios.values():
        if "columns" in (binding.interface or {}):
            columns_by_stretch |= _stretches_in(binding)
    gone = {name: column for name, column in columns_by_stretch.items() if name not in inputs}
    if not gone:
        return genes, network
    # Input i has the key -1 - i. Without links, an input may take the name of its column.
    is_kept = ~np.isin(genes.links["source"], [-1 - index for index, name in enumerate(network.inputs) if name in gone])
    fewer = genes._replace(links=genes.links[is_kept], link_starts=starts(is_kept.astype(int))[genes.link_starts])
    return fewer, network.model_copy(update={"inputs": [gone.get(name, name) for name in network.inputs]})


def _stretches_in(binding: Binding) -> dict[str, str]:
    from neuroevo.scenarios.dataset.columns import Columns

    columns = validate(Columns, (binding.interface or {})["columns"], "the champion's columns")
    return {stretch: column.name for column in columns.features for stretch in column.stretches}
