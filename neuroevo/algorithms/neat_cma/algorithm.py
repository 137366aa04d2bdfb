"""neat-cma: one topology at a time, whose weights an evolution strategy tunes.

Now and then it loses the weights that the strategy cannot tell from 0, and gains nodes whose outgoing weights are 0,
so that its behaviour stays as it was (as in CMA-TWEANN, Moriguchi and Honiden 2012). What is of no use goes again.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from neuroevo.algorithms.contract import Algorithm, Scores, Setup
from neuroevo.algorithms.neat_cma.starts import Starts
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
from neuroevo.settings.markers import IN_STATE, FromConfig
from neuroevo.settings.model import Settings, added

DEFAULT_POPULATION = 32
FIRST_PERIOD = 40
PERIOD_SHARE = 0.25
"""The topology changes after FIRST_PERIOD generations, or after this share of all so far if that is more."""
RETURNING_SHARE = 0.25
"""This share of the links that the topology lacks gets another chance at each change."""

# These three are multiples of the spread.
LEAST_STEP = 0.01
LARGEST_STEP = 2.0
"""Larger steps drive the weights into saturation, where new nodes change nothing."""
LARGEST_PRUNED = 4.0

LARGEST_STEP_ON_PLATEAU = 30
MUCH_LUCK = 0.5
HELD_STEP = 0.8
HELD_SHARE = 0.6
"""With more than MUCH_LUCK, steps are held at HELD_STEP spreads, for this share of the time between two changes."""
WIDER = 3.0
"""Every second start has so many times the spread, which suits games whose luck would hide small differences."""


class NeatCma(Algorithm):
    class Params(Settings):
        other_keys = "It finds its own layers. For loops, set `network: recurrent`."
        scenario_defaults: ClassVar[Mapping[str, Any]] = {"episodes": "auto"}

        population: Annotated[int | None, FromConfig()] = Field(None, ge=4, le=100_000)
        """Networks per generation. By default 32."""
        spread: float = Field(0.1, gt=0, le=1000)
        """The size of the first steps. Later ones are at most twice as large. Every second start triples it."""
        least_step: float | None = added(gt=0, le=1000)
        """Steps never get smaller. By default, a hundredth of the spread, and at times more in a noisy game."""
        grow: int = Field(2, ge=0, le=100)
        """The hidden nodes that each change of the topology adds."""
        prune: float = Field(1.5, ge=0, le=100)
        """A change removes the weights that lie within so many steps of 0."""
        hidden: int = Field(4, ge=0, le=1000)
        """The hidden nodes to start with."""
        biases: Annotated[bool, IN_STATE] = True
        """`false` suits a task whose mirror image calls for the opposite actions."""
        mirrored: bool = True
        """Tries each step in both directions."""
        starts: int = Field(3, ge=1)
        """The search starts afresh each time that it stalls. After so many starts it goes on with the best of them."""
        patience: int = Field(60, ge=2, le=100_000)
        """It has stalled when so many generations are no better than as many before them."""

        def idle_keys(self, is_warm: bool) -> Iterator[tuple[str, str]]:
            if is_warm:
                yield "hidden", "a warm start brings its own nodes"
                yield "starts", "a warm start is the only start"
            if is_warm or self.starts == 1:
                yield "patience", "there is only one start"

    def __init__(self, params: Settings, setup: Setup) -> None:
        super().__init__(params, setup)
        self.encoding = setup.direct
        self.population = self.params.population or DEFAULT_POPULATION
        self._outputs = np.arange(setup.outputs)
        self._inputs = -1 - np.arange(setup.inputs)
        """The sources that every node can have, which include the bias."""
        if self.params.biases:
            self._inputs = np.append(self._inputs, BIAS)
        self._given: Genes | None = None
        self._kind = setup.network.kind

    def memory(self) -> float:
        weights = (self.setup.inputs + 1) * (self.setup.outputs + self.params.hidden)
        weights *= 1 + len(self._kind.link_genes())
        return float(200 * self.population * weights + 100 * min(weights, MOST_CORRELATED) ** 2)

    def start_from(self, sources: Sequence[Genes]) -> None:
        self._given = sources[0].between(0, 1)

    def start(self) -> None:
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
        is_second_start = self.starts.ended % 2 == 1
        self.spread = self.params.spread * WIDER if is_second_start else self.params.spread
        self.strategy = Strategy.around(weights, np.full(len(weights), self.spread))
        if self.params.hidden and not self._given:
            self._grow(self.params.hidden)

    @property
    def _period(self) -> int:
        return max(FIRST_PERIOD, round(PERIOD_SHARE * self.last_change))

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
        if self.age >= self.last_change + self._period:
            self.last_change = self.age
            self._prune()
            self._grow(self.params.grow)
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
        self.starts.note(scores.fitness)
        strategy = self.strategy
        strategy.update(self._z, scores.fitness, self.params.mirrored)
        strategy.mean = self._within_bounds(strategy.mean)

        scales = strategy.scales * max(self._least_step(scores.luck) / np.median(strategy.scales), 1)
        is_plateau = scores.fitness.min() == scores.fitness.max()
        if is_plateau:  # Only larger steps can help.
            strategy.scales = np.minimum(2 * scales, LARGEST_STEP_ON_PLATEAU)
        else:
            strategy.scales = np.minimum(scales, LARGEST_STEP * self.spread)

    def _least_step(self, luck: float) -> float:
        """Under much luck, steps shrink until the search stops. So they are held up, and let go for fine tuning."""
        if self.params.least_step:
            return float(self.params.least_step)
        is_early_in_period = self.age - self.last_change < HELD_SHARE * self._period
        if luck > MUCH_LUCK and is_early_in_period:
            return float(HELD_STEP * self.params.spread)
        return float(LEAST_STEP * self.spread)

    def _prune(self) -> None:
        least = np.minimum(self.params.prune * self.strategy.scales, LARGEST_PRUNED * self.params.spread)
        kept = np.abs(self.strategy.mean) >= least
        kept = self.topology.in_use(kept, self.setup.outputs)
        if 1 < kept.sum() < len(kept):
            self.strategy.keep(kept)
            self.topology = self.topology.with_terms(kept, self.setup.outputs)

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
        return self.topology.genes(self.strategy.mean[None], self._kind)

    def statistics(self) -> Mapping[str, float]:
        return {
            "step_size": float(np.median(self.strategy.scales)),
            "weights": len(self.strategy.mean),
            "starts_ended": self.starts.ended,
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
            "spread": self.spread,
        }

    def _go_on_with(self, search: dict[str, Any]) -> None:
        self.topology = restored_topology(*search["topology"])
        self.strategy = Strategy(**search["strategy"])
        self.age = search["age"]
        self.last_change = search["last_change"]
        self.spread = search["spread"]

    def state(self) -> dict[str, Any]:
        return self._search() | {"starts": dict(vars(self.starts))}

    def restore(self, state: dict[str, Any]) -> None:
        self._go_on_with(state)
        self.starts = Starts(**state["starts"])
