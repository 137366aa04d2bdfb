"""Genomes from champions and earlier runs, fitted to a new run's populations."""

import io
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from neuroevo.algorithms.neat.topologies import genes_in
from neuroevo.algorithms.neat_python.conversion import checked_genes
from neuroevo.algorithms.neat_python.neat_config import neat_config
from neuroevo.algorithms.weight_search import WeightSearch
from neuroevo.config.experiment import Experiment
from neuroevo.config.population_spec import PopulationSpec
from neuroevo.config.raw_config import GIVEN_GENOMES
from neuroevo.errors import InputError
from neuroevo.networks.genes import Genes, concatenate
from neuroevo.networks.kinds.recurrent import Recurrent
from neuroevo.networks.kinds.recurrent_layers import RecurrentLayers
from neuroevo.networks.names import Activation, Aggregation, code_of
from neuroevo.runs.best import best_in
from neuroevo.runs.migration import upgraded
from neuroevo.runs.stored_tables import without_other_stretches
from neuroevo.scenarios.dataset.stored import warn_of_other_rows
from neuroevo.search.parts.registry import PARTS
from neuroevo.search.trainer import WarmStart
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.saved_controller import Binding, SavedController, read_controller
from neuroevo.storage.saved_network import SavedNetwork


class _Offer(NamedTuple):
    """What one source has for one population."""

    spec: PopulationSpec
    genes: Genes
    bindings: dict[str, Binding]


def warm_starts(experiment: Experiment) -> dict[str, WarmStart]:
    """What each population starts from. One that no source suits is left out."""
    found: dict[str, WarmStart] = {}
    for source in experiment.config.warm_start:
        offers = list(_given(experiment) if source == GIVEN_GENOMES else _stored(experiment, source))
        if not offers:
            names = ", ".join(spec.name for spec in experiment.populations)
            raise InputError(f"warm_start: {source} holds no network for {names}.")
        for spec, genes, bindings in offers:
            _refuse_unknown_functions(genes, spec, source)
            earlier = found.get(spec.name, WarmStart(bindings=bindings))
            found[spec.name] = replace(earlier, genomes=[*earlier.genomes, genes])
    for spec in experiment.populations:
        if spec.name in found:  # An algorithm that cannot use them says so before any folder is made.
            spec.build(experiment.config.seed).start_from(found[spec.name].genomes)
    return found


def _refuse_unknown_functions(genes: Genes, spec: PopulationSpec, source: str) -> None:
    has_known_activation = np.isin(genes.nodes["activation"], [*Activation, *map(code_of, spec.formulas)])
    has_known_aggregation = np.isin(genes.nodes["aggregation"], [*Aggregation])
    if not (has_known_activation & has_known_aggregation).all():
        raise InputError(f"warm_start: {source} has an activation of your own. Name it in the `neat` section too.")


def stored_form(genes: Genes) -> bytes:
    """The file in which a run keeps the genomes that were passed as objects."""
    buffer = io.BytesIO()
    np.savez(buffer, **genes._asdict())
    return buffer.getvalue()


def _given(experiment: Experiment) -> Iterator[_Offer]:
    """Genomes that were passed as objects name no game, so they must suit every population."""
    best_first = sorted(experiment.genomes, key=_fitness_or_worst, reverse=True)
    for spec in experiment.populations:
        config = neat_config(spec.neat, len(spec.inputs), spec.output_nodes, spec.size, spec.formulas)
        try:
            yield _Offer(spec, checked_genes(best_first, config, spec.kind.own_genes()), {})
        except (ValueError, AttributeError) as error:
            raise InputError(f"warm_start: the genomes do not suit {spec.name}: {error}.") from None


def _fitness_or_worst(genome: Any) -> float:
    fitness = getattr(genome, "fitness", None)
    return -math.inf if fitness is None else float(fitness)


def _stored(experiment: Experiment, source: str) -> Iterator[_Offer]:
    """Populations are matched by their games. If there is only one on each side, the games may differ."""
    stored = _read(Path(source))
    is_only_choice = len(experiment.populations) == len(stored) == 1
    for spec in experiment.populations:
        wanted = [problem.scenario.name for problem in spec.problems]
        for champion, genes in stored:
            games = [binding.name for binding in champion.scenarios.values()]
            if champion.network and (is_only_choice or games == wanted):
                kept, network = without_other_stretches(genes, champion, spec.inputs)
                yield _Offer(spec, _fitted(kept, network, spec, source), _bindings(champion, spec, source))


def _bindings(champion: SavedController, spec: PopulationSpec, source: str) -> dict[str, Binding]:
    """How the champion met its scenarios, by the labels of the new run's."""
    bindings = {}
    for problem, binding in zip(spec.problems, champion.scenarios.values(), strict=False):
        for part in PARTS:
            need = part.unmet_need(problem.settings, binding)
            if need:
                raise InputError(f"warm_start: {source} needs {need}.")
        warn_of_other_rows(binding.id, problem.scenario.id, source)
        bindings[problem.label] = binding
    return bindings


def _read(path: Path) -> list[tuple[SavedController, Genes]]:
    """For a champion's file, or for each population of a run: the champion, and the genomes with the champion first."""
    if not path.is_dir():
        saved = read_controller(path)
        return [(saved, saved.network.genes())] if saved.network else []
    checkpoint = RunFolder.open(path).newest_checkpoint()
    if not checkpoint:
        return []
    stored = []
    for state in upgraded(checkpoint)["populations"].values():
        best = [entry.saved for entry in best_in(state)]
        champion, *others = [saved.network.genes() for saved in best if saved.network]
        last = state["algorithm"]
        if {*Genes._fields, "fitness"} <= last.keys():
            # An algorithm that breeds has its whole last generation to give, which is more varied than its best.
            others = [genes_in(last).take(np.argsort(-last["fitness"], kind="stable"))]
        stored.append((best[0], concatenate([champion, *others])))
    return stored


def _refuse_other_kind(network: SavedNetwork, spec: PopulationSpec, source: str) -> None:
    kind = network.resolved_kind
    if isinstance(kind, RecurrentLayers):
        if not issubclass(spec.algorithm.kind, WeightSearch):
            raise InputError(
                f"warm_start: {source} has recurrent layers, which need a search over weights, such as cmaes."
            )
        if spec.is_built_by_neat_python:
            raise InputError(f"warm_start: {source} has recurrent layers, which neat-python cannot build.")
        kind = Recurrent()
    if network.kind is None and spec.kind.is_spelled_in_neat:
        if network.recurrent == spec.neat.feed_forward:
            raise InputError(f"warm_start: {source} needs neat.feed_forward: {str(not network.recurrent).lower()}.")
        if network.time_step != spec.neat.time_step:
            raise InputError(f"warm_start: {source} needs neat.time_step: {network.time_step or 'null'}.")
    elif kind.dynamics() != spec.kind.dynamics():
        settings = ", ".join(f"{key}: {value}" for key, value in kind.dynamics().items())
        raise InputError(f"warm_start: {source} needs network: {{{settings}}}.")
    elif spec.neat.feed_forward and network.has_loops:
        raise InputError(f"warm_start: {source} needs neat.feed_forward: false.")


def _fitted(genes: Genes, network: SavedNetwork, spec: PopulationSpec, source: str) -> Genes:
    """The genes with the new run's input keys. Inputs are matched by name, so the new run may have more of them."""
    _refuse_other_kind(network, spec, source)
    if network.action_outputs != spec.outputs or not set(network.inputs) <= set(spec.inputs):
        raise InputError(
            f"warm_start: {source} maps {', '.join(network.inputs)} to {', '.join(network.action_outputs)}, "
            f"but {spec.name} maps {', '.join(spec.inputs)} to {', '.join(spec.outputs)}."
        )
    # Input i has the key -1 - i.
    new_keys = np.array([-1 - spec.inputs.index(name) for name in network.inputs])
    links = genes.links.copy()
    from_input = links["source"] < 0
    links["source"][from_input] = new_keys[-1 - links["source"][from_input]]
    return genes._replace(links=links)
