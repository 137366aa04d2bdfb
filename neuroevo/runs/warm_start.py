"""Genomes from champions and earlier runs, fitted to a new run's populations."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.algorithms.neat.topologies import genes_in
from neuroevo.algorithms.neat_python.conversion import checked_genes
from neuroevo.algorithms.neat_python.neat_config import neat_config
from neuroevo.config.experiment import Experiment, PopulationSpec
from neuroevo.config.raw_config import GIVEN_GENOMES
from neuroevo.errors import InputError
from neuroevo.networks.genes import Genes, concatenate
from neuroevo.networks.names import Activation, Aggregation, code_of
from neuroevo.networks.wiring import Normalisation
from neuroevo.runs.migration import upgraded
from neuroevo.search.hall_of_fame import Entry
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.saved_controller import SavedController, SavedNetwork, read_controller


class Sources(list[Genes]):
    """Each source's genomes, and by scenario the statistics that the first one's observations were normalised with."""

    normalisations: dict[str, Normalisation]


def warm_genomes(experiment: Experiment) -> dict[str, list[Genes]]:
    """For each population, the genomes of each source that suits it, best first."""
    found: dict[str, list[Genes]] = {}
    for source in experiment.config.warm_start:
        suited = list(_given(experiment) if source == GIVEN_GENOMES else _stored(experiment, source))
        if not suited:
            names = ", ".join(spec.name for spec in experiment.populations)
            raise InputError(f"warm_start: {source} holds no network for {names}.")
        for spec, genes, normalisations in suited:
            known = [*Activation, *map(code_of, spec.formulas)]
            if not (
                np.isin(genes.nodes["activation"], known) & np.isin(genes.nodes["aggregation"], [*Aggregation])
            ).all():
                raise InputError(
                    f"warm_start: {source} has an activation of your own. Name it in the `neat` section too."
                )
            vars(found.setdefault(spec.name, Sources())).setdefault("normalisations", normalisations)
            found[spec.name].append(genes)
    for spec in experiment.populations:
        if spec.name in found:  # An algorithm that cannot use them says so before any folder is made.
            spec.build(experiment.config.seed).start_from(found[spec.name])
    return found


def stored_form(genes: Genes) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **genes._asdict())
    return buffer.getvalue()


def _given(experiment: Experiment) -> Iterator[tuple[PopulationSpec, Genes, dict[str, Normalisation]]]:
    """Genome objects name no game, so they must suit every population."""
    for spec in experiment.populations:
        config = neat_config(spec.neat, len(spec.inputs), len(spec.outputs), spec.size, spec.formulas)
        try:
            yield spec, checked_genes(_best_first(experiment.genomes), config), {}
        except (ValueError, AttributeError) as error:
            raise InputError(f"warm_start: the genomes do not suit {spec.name}: {error}.") from None


def _best_first(genomes: Sequence[Any]) -> list[Any]:
    return sorted(genomes, key=lambda genome: np.inf if genome.fitness is None else -genome.fitness)


def _stored(experiment: Experiment, source: str) -> Iterator[tuple[PopulationSpec, Genes, dict[str, Normalisation]]]:
    offers = _read(Path(source))
    for spec in experiment.populations:
        for saved, genes in offers:
            games = [binding.name for binding in saved.scenarios.values()]
            only_choice = len(experiment.populations) == len(offers) == 1
            if saved.network and (only_choice or games == [problem.scenario.name for problem in spec.problems]):
                yield spec, _fitted(genes, saved.network, spec, source), _normalisations(saved, spec, source)


def _normalisations(saved: SavedController, spec: PopulationSpec, source: str) -> dict[str, Normalisation]:
    found = {}
    for problem, binding in zip(spec.problems, saved.scenarios.values(), strict=False):
        if bool(binding.normalisation) != problem.settings.normalise:
            raise InputError(f"warm_start: {source} needs normalise: {str(not problem.settings.normalise).lower()}.")
        if binding.normalisation:
            known = dict(zip(binding.observations, zip(*binding.normalisation, strict=True), strict=True))
            means, deviations = zip(*(known.get(name, (0, 1)) for name in problem.scenario.observations), strict=True)
            found[problem.label] = means, deviations
    return found


def _read(path: Path) -> list[tuple[SavedController, Genes]]:
    if not path.is_dir():
        saved = read_controller(path)
        return [(saved, saved.network.genes())] if saved.network else []
    offers, checkpoint = [], RunFolder.open(path).newest_checkpoint()
    for state in upgraded(checkpoint)["populations"].values() if checkpoint else []:
        best, last = [Entry.restored(entry).saved for entry in state["best"]], state["algorithm"]
        genomes = [saved.network.genes() for saved in best if saved.network]
        if {*Genes._fields, "fitness"} <= last.keys():
            genomes[1:] = [genes_in(last).take(np.argsort(-last["fitness"], kind="stable"))]
        offers.append((best[0], concatenate(genomes)))
    return offers


def _fitted(genes: Genes, network: SavedNetwork, spec: PopulationSpec, source: str) -> Genes:
    """Inputs are matched by name, so the new run may have more of them."""
    if network.recurrent == spec.neat.feed_forward:
        raise InputError(f"warm_start: {source} needs neat.feed_forward: {str(not network.recurrent).lower()}.")
    if network.time_step != spec.neat.time_step:
        raise InputError(f"warm_start: {source} needs neat.time_step: {network.time_step or 'null'}.")
    if network.outputs != spec.outputs or not set(network.inputs) <= set(spec.inputs):
        raise InputError(
            f"warm_start: {source} maps {', '.join(network.inputs)} to {', '.join(network.outputs)}, "
            f"but {spec.name} maps {', '.join(spec.inputs)} to {', '.join(spec.outputs)}."
        )
    links, new_keys = genes.links.copy(), np.array([-1 - spec.inputs.index(name) for name in network.inputs])
    from_input = links["source"] < 0
    links["source"][from_input] = new_keys[-1 - links["source"][from_input]]
    return genes._replace(links=links)
