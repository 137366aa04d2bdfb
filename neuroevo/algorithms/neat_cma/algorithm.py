"""neat-cma: one topology at a time, whose weights an evolution strategy tunes.

Hidden nodes join with outgoing weights of 0, so that the network behaves as before (as in CMA-TWEANN, Moriguchi and
Honiden 2012), up to a size that the budget can train. Late in the budget, the weights go that the strategy cannot tell
from 0.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from neuroevo.algorithms.contract import Algorithm, Scores, Setup
from neuroevo.algorithms.neat_cma.decay import decay_factor
from neuroevo.algorithms.neat_cma.plan import USUAL_POPULATION, Plan
from neuroevo.algorithms.neat_cma.settings import NeatCmaSettings
from neuroevo.algorithms.neat_cma.starts import Starts
from neuroevo.algorithms.neat_cma.step_limits import limited_steps
from neuroevo.algorithms.neat_cma.strategy import MOST_CORRELATED, Strategy
from neuroevo.algorithms.neat_cma.topology import (
    BIAS,
    Topology,
    between,
    new_nodes,
    own_terms,
    restored_topology,
    topology_of,
    without_terms,
)
from neuroevo.networks.genes import Genes
from neuroevo.networks.names import Aggregation
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.settings.model import Settings

USUAL_PERIOD = 40
PERIOD_SHARE = 0.25
"""The topology changes after USUAL_PERIOD generations, or after this share of all so far if that is more."""
LEAST_PERIOD = 20
PERIOD_IN_BUDGET = 0.05
"""With a budget, it also changes when this share of it has gone by, and at least LEAST_PERIOD generations."""
RETURNING_SHARE = 0.25
"""This share of the links that the topology lacks gets another chance whenever it may grow."""

USUAL_SPREAD = 0.1
FIRST_RADIUS = 0.25
"""Without a `spread`, the first steps of all weights together are at most so long."""
WIDER = 3.0
"""Every second start has so many times the spread, which suits games whose luck would hide small differences."""

USUAL_PRUNING = 1.5
FINE_STEP = 0.25
"""By default it prunes only with steps below this share of the spread. Larger ones would hide weights that matter."""
LARGEST_PRUNED = 4.0
"""A weight of so many spreads is never pruned."""

AVERAGED_SHARE = 0.05
"""Where all is luck, the favourite is an average of the means over about this share of the generations so far."""


class NeatCma(Algorithm):
    Params = NeatCmaSettings  # type: ignore[assignment]

    def __init__(self, params: Settings, setup: Setup) -> None:
        super().__init__(params, setup)
        self.encoding = setup.direct
        self.population = self.params.population or USUAL_POPULATION
        self._outputs = np.arange(setup.outputs)
        self._inputs = -1 - np.arange(setup.inputs)
        """The sources that every node can have, which include the bias."""
        if self.params.biases:
            self._inputs = np.append(self._inputs, BIAS)
        self._given: Genes | None = None
        self._kind = setup.network.kind

    def memory(self) -> float:
        weights = (self.setup.inputs + 1) * (self.setup.outputs + (self.params.hidden or 0))
        weights *= 1 + len(self._kind.link_genes())
        return float(200 * self.population * weights + 100 * min(weights, MOST_CORRELATED) ** 2)

    def start_from(self, sources: Sequence[Genes]) -> None:
        self._given = sources[0].between(0, 1)

    def start(self) -> None:
        self.plan = Plan()
        self.starts = Starts(0 if self._given else self.params.starts - 1)
        self._begin()

    def _begin(self) -> None:
        if self._given:
            self.topology, weights = topology_of(self._given, self._kind)
        else:
            nodes = new_nodes(self._outputs, self.setup.network.output_activation or "tanh", self.setup)
            self.topology = Topology(nodes, self._with_own_terms(between(self._sources(self._outputs), self._outputs)))
            weights = np.zeros(len(self.topology.terms))
        self.age = 0
        self.last_change = 0
        self.progress_at_change = self.plan.progress or 0.0

        self.spread = self.params.spread or USUAL_SPREAD
        first_step = self.params.spread or min(USUAL_SPREAD, FIRST_RADIUS / math.sqrt(len(weights)))
        is_second_start = self.starts.ended % 2 == 1
        if is_second_start:
            self.spread *= WIDER
            first_step *= WIDER
        self.strategy = Strategy.around(weights, np.full(len(weights), first_step))
        self.average = weights
        # The first generation shows what an episode costs, and so how large a network the budget can train.
        self._awaits_first_nodes = self.params.hidden is None and self.params.grow != 0 and not self._given
        if self.params.hidden and not self._given:
            self._grow(self.params.hidden)

    def _sources(self, remembered: Ints) -> Ints:
        """What a node can be linked from: the inputs and, in a recurrent network, the `remembered` nodes."""
        return np.append(self._inputs, remembered) if self.setup.network.recurrent else self._inputs

    def _with_own_terms(self, weight_terms: Ints) -> Ints:
        return np.vstack([weight_terms, own_terms(weight_terms, self._kind)])

    def ask(self) -> Genes:
        if self.starts.has_stalled(self.params.patience):
            best = self.starts.end(self._search(), self.params.patience)
            if best:
                self._go_on_with(best)
            else:
                self._begin()
        if self._awaits_first_nodes and self.plan.played:
            self._awaits_first_nodes = False
            self._grow(max(self._planned_growth(), self.plan.least_first_nodes))
        if self._is_time_to_change():
            self._change()
        self.population = self.params.population or self.plan.population
        self._z = self.strategy.draw(self.population, self.params.mirrored, self.rng)
        weights = self.strategy.mean + self.strategy.steps(self._z)
        if self._given:  # So that a warm start begins no lower than its source.
            weights[0] = self.strategy.mean
            self._z[0] = 1e-9  # The update divides by its length.
        return self.topology.genes(self._within_bounds(weights), self._kind)

    def _within_bounds(self, weights: Floats) -> Floats:
        network = self.setup.network
        own_bounds = [(gene.min_value, gene.max_value) for gene in self._kind.link_genes().values()]
        link_bounds = np.array([network.weight_bounds, *own_bounds])[self.topology.terms[:, 2]]
        lowest, highest = np.where(self.topology.is_bias[:, None], network.bias_bounds, link_bounds).T
        return np.clip(weights, lowest, highest)

    def tell(self, scores: Scores) -> None:
        self.age += 1
        self._given = None
        self.plan = self.plan.after(scores, self.params.bold)
        self.starts.note(scores.fitness)
        strategy = self.strategy
        decay = self.params.decay * decay_factor(self.plan, strategy.width / self.spread)
        strategy.update(
            self._z,
            scores.fitness,
            self.params.mirrored,
            rate=self.plan.rate,
            decay=decay,
            repulsion=self.plan.boldness,
            proportionality=self.plan.proportionality,
        )
        strategy.mean = self._within_bounds(strategy.mean)
        is_plateau = bool(scores.fitness.min() == scores.fitness.max())
        strategy.scales = limited_steps(strategy.scales, self.spread, self.params.least_step, self.plan, is_plateau)

        # Luck makes the mean wander around the optimum, and an average of its places lies nearer (Polyak 1990).
        window = 1 + AVERAGED_SHARE * self.age * self.plan.luck**2
        self.average = self.average + (strategy.mean - self.average) / window

    def _is_time_to_change(self) -> bool:
        waited = self.age - self.last_change
        if waited < LEAST_PERIOD:
            return False
        if waited >= max(USUAL_PERIOD, PERIOD_SHARE * self.last_change):
            return True
        return (self.plan.progress or 0) >= self.progress_at_change + PERIOD_IN_BUDGET

    def _change(self) -> None:
        if self.params.prune is not None:
            self._prune(self.params.prune)
        elif self.plan.is_time_to_prune and np.median(self.strategy.scales) < FINE_STEP * self.spread:
            self._prune(USUAL_PRUNING)
        if self.params.grow is not None:
            self._grow(self.params.grow)
        elif self.plan.may_grow:
            self._grow(self._planned_growth())
        self.last_change = self.age
        self.progress_at_change = self.plan.progress or 0.0

    def _planned_growth(self) -> int:
        """How many hidden nodes the plan has room for."""
        hidden = len(self.topology.nodes) - self.setup.outputs
        links_of_one = len(self._sources(self._outputs)) + self.setup.outputs
        weights_of_one = links_of_one * (1 + len(self._kind.link_genes()))
        return max(round(self.plan.hidden_weights / weights_of_one) - hidden, 0)

    def _prune(self, steps: float) -> None:
        least = np.minimum(steps * self.strategy.scales, LARGEST_PRUNED * (self.params.spread or USUAL_SPREAD))
        kept = np.abs(self.strategy.mean) >= least
        kept = self.topology.in_use(kept, self.setup.outputs)
        if 1 < kept.sum() < len(kept):
            self.strategy.keep(kept)
            self.topology = self.topology.with_terms(kept, self.setup.outputs)
            self.average = self.strategy.mean

    def _grow(self, count: int) -> None:
        """Adds hidden nodes with random incoming weights. All other new links start at 0, so behaviour stays."""
        nodes, terms = self.topology
        hidden = nodes["key"][self.setup.outputs :]
        new_keys = nodes["key"].max() + 1 + np.arange(count)
        sources = self._sources(np.append(self._outputs, new_keys))
        incoming = between(sources, new_keys)
        outgoing = self._with_own_terms(between(new_keys, self._outputs))
        at_zero = np.vstack([outgoing, own_terms(incoming, self._kind), self._returning(hidden)])

        weights = np.append(self.rng.normal(0, 1 / math.sqrt(len(sources)), len(incoming)), np.zeros(len(at_zero)))
        self.strategy = self.strategy.extended(weights, np.full(len(weights), np.median(self.strategy.scales)))
        self.average = np.append(self.average, weights)
        new = new_nodes(new_keys, self.setup.network.activation, self.setup)
        self.topology = Topology(np.concatenate([nodes, new]), np.vstack([terms, incoming, at_zero]))

    def _returning(self, hidden: Ints) -> Ints:
        """Some of the missing links: those that close no loop in a feed-forward network, and lead into a sum."""
        nodes, terms = self.topology
        candidates = [between(self._sources(self._outputs), nodes["key"])]
        outputs_feed_nodes = np.isin(terms[:, 0], self._outputs).any()
        if self.setup.network.recurrent or not outputs_feed_nodes:
            candidates.append(between(hidden, self._outputs))
        possible = self._with_own_terms(np.vstack(candidates))
        sums = nodes["key"][nodes["aggregation"] == Aggregation.sum]
        missing = without_terms(possible[np.isin(possible[:, 1], sums)], terms)
        return self.rng.permutation(missing)[: math.ceil(RETURNING_SHARE * len(missing))]

    def favourite(self) -> Genes:
        return self.topology.genes(self.average[None], self._kind)

    def statistics(self) -> Mapping[str, float]:
        return {
            "step_size": float(np.median(self.strategy.scales)),
            "weights": len(self.strategy.mean),
            "starts_ended": self.starts.ended,
            "population": self.population,
        }

    def task_changed(self) -> None:
        self.starts = Starts(0)

    def _search(self) -> dict[str, Any]:
        """All that belongs to the present start."""
        return {
            "topology": list(self.topology),
            "strategy": dict(vars(self.strategy)),
            "age": self.age,
            "last_change": self.last_change,
            "progress_at_change": self.progress_at_change,
            "spread": self.spread,
            "average": self.average,
            "awaits_first_nodes": self._awaits_first_nodes,
        }

    def _go_on_with(self, search: dict[str, Any]) -> None:
        """What is read with a default is missing from checkpoints before version 4."""
        self.topology = restored_topology(*search["topology"])
        self.strategy = Strategy(**search["strategy"])
        self.age = search["age"]
        self.last_change = search["last_change"]
        self.progress_at_change = search.get("progress_at_change", 0.0)
        self.spread = search["spread"]
        self.average = search.get("average", self.strategy.mean)
        self._awaits_first_nodes = search.get("awaits_first_nodes", False)

    def state(self) -> dict[str, Any]:
        return self._search() | {"starts": dict(vars(self.starts)), "plan": dict(vars(self.plan))}

    def restore(self, state: dict[str, Any]) -> None:
        self._go_on_with(state)
        self.starts = Starts(**state["starts"])
        self.plan = Plan(**state.get("plan", {}))
