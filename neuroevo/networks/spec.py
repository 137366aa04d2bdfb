"""What a population's networks are like, whichever algorithm searches for them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from neuroevo.networks.formula import Formula
from neuroevo.networks.kinds.feed_forward import FeedForward
from neuroevo.networks.kinds.kind import Kind
from neuroevo.networks.wiring import Wiring

Bounds = tuple[float, float]
UNBOUNDED: Bounds = (-math.inf, math.inf)


@dataclass(frozen=True)
class NetworkSpec:
    inputs: int
    outputs: int
    """The number of output nodes: one for each action, and then the kind's own."""
    kind: Kind = field(default_factory=FeedForward)
    recurrent: bool = False
    """Whether links may form loops."""
    time_constant: float = 1
    """That of a CTRNN's nodes, where it does not evolve."""
    activation: str = "tanh"
    """That of the nodes, where it does not evolve."""
    output_activation: str | None = None
    """That of the outputs, if they have one of their own."""
    formulas: Mapping[str, Formula] = field(default_factory=dict)
    """The user's own activations, by name."""
    weight_bounds: Bounds = UNBOUNDED
    bias_bounds: Bounds = UNBOUNDED
    single: bool = False
    """Whether their arithmetic is in single precision."""
    built_by_neat_python: bool = False
    """Whether a fitness function builds them from their genomes, so that they must be of neat-python's kinds."""

    @property
    def actions(self) -> int:
        return self.outputs - len(self.kind.own_outputs)

    @property
    def wiring(self) -> Wiring:
        return Wiring.direct(self.inputs, self.actions)
