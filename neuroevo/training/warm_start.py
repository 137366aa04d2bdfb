"""Genomes from champions and earlier runs, fitted to a new run's populations."""

from pathlib import Path

import numpy as np

from neuroevo.algorithms.neat_python.evolution import genes_in
from neuroevo.errors import InputError
from neuroevo.networks.genes import Genes, concatenate
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.saved_controller import SavedController, SavedNetwork, read_controller
from neuroevo.training.experiment import Experiment, PopulationSpec


def founders(experiment: Experiment) -> dict[str, list[Genes]]:
    """For each population, the genomes of each source that suits it, best first."""
    found: dict[str, list[Genes]] = {}
    for source in experiment.config.warm_start:
        offers, used = _read(Path(source)), False
        for spec in experiment.populations:
            for saved, genes in offers:
                if saved.network and _suits(saved, spec, len(experiment.populations) == len(offers) == 1):
                    found.setdefault(spec.name, []).append(_fitted(genes, saved.network, spec, source))
                    used = True
        if not used:
            raise InputError(
                f"warm_start: {source} holds no network for {', '.join(spec.name for spec in experiment.populations)}."
            )
    return found


def _read(path: Path) -> list[tuple[SavedController, Genes]]:
    if not path.is_dir():
        saved = read_controller(path)
        return [(saved, saved.network.genes())] if saved.network else []
    offers = []
    for snapshot in (RunFolder.open(path).newest_checkpoint() or {"populations": {}})["populations"].values():
        saved, evolution = (
            SavedController.model_validate(snapshot["champion"]["controller"]),
            snapshot["evolution"],
        )
        assert saved.network
        ranked = genes_in(evolution).take(np.argsort(-evolution["fitness"], kind="stable").tolist())
        offers.append((saved, concatenate([saved.network.genes(), ranked])))
    return offers


def _suits(saved: SavedController, spec: PopulationSpec, only_choice: bool) -> bool:
    games = [binding.name for binding in saved.scenarios.values()]
    return only_choice or games == [problem.scenario.name for problem in spec.problems]


def _fitted(genes: Genes, network: SavedNetwork, spec: PopulationSpec, source: str) -> Genes:
    """Inputs are matched by name, so the new run may have more of them."""
    if network.recurrent == spec.neat.feed_forward:
        raise InputError(f"warm_start: {source} needs neat.feed_forward: {str(not network.recurrent).lower()}.")
    if network.outputs != spec.outputs or not set(network.inputs) <= set(spec.inputs):
        raise InputError(
            f"warm_start: {source} maps {', '.join(network.inputs)} to {', '.join(network.outputs)}, "
            f"but {spec.name} maps {', '.join(spec.inputs)} to {', '.join(spec.outputs)}."
        )
    links, new_keys = (
        genes.links.copy(),
        np.array([-1 - spec.inputs.index(name) for name in network.inputs]),
    )
    from_input = links["source"] < 0
    links["source"][from_input] = new_keys[-1 - links["source"][from_input]]
    return genes._replace(links=links)
