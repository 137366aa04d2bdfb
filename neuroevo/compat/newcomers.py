"""Genomes that a script has put into its population, often from a pickle of another run."""

import copy
from typing import Any

import neat

UNNUMBERED = 0
"""The innovation number of a link from before neat-python had any. Reproduction gives it one."""


def has_newcomers(population: dict[int, Any], species_set: Any) -> bool:
    """Whether the population is other than the genomes that its species hold, each under its own key."""
    in_species = {}
    for species in species_set.species.values():
        for key, genome in species.members.items():
            in_species[key] = (id(genome), genome.key)
    return in_species != {key: (id(genome), key) for key, genome in population.items()}


def settle(population: dict[int, Any]) -> None:
    """Gives each genome the key that it stands under. One that stands under several is copied."""
    seen = set()
    for key, genome in population.items():
        if id(genome) in seen:
            population[key] = copy_of(genome)
        population[key].key = key
        seen.add(id(genome))


def copy_of(genome: Any) -> Any:
    """A genome with genes of its own. What else the script has attached to it is shared, and may not be copyable."""
    twin = copy.copy(genome)
    if isinstance(genome, neat.DefaultGenome):
        twin.nodes = {key: copy.copy(node) for key, node in genome.nodes.items()}
        twin.connections = {key: copy.copy(link) for key, link in genome.connections.items()}
    return twin


def complete_old_genes(genome: Any) -> None:
    """Gives a genome that an earlier neat-python pickled the attributes that genes have gained since."""
    if not isinstance(genome, neat.DefaultGenome):
        return
    for node in genome.nodes.values():
        if isinstance(node, neat.DefaultNodeGene) and not hasattr(node, "time_constant"):
            node.time_constant = 1.0
    for link in genome.connections.values():
        if isinstance(link, neat.DefaultConnectionGene) and not hasattr(link, "innovation"):
            link.innovation = UNNUMBERED
