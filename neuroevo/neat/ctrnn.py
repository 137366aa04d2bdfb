"""neat-python's CTRNN, whose `create` also takes the time constant that it took before 2.0."""

from typing import Any

import neat
from neat.ctrnn import CTRNNNodeEval

__all__ = ["CTRNN", "CTRNNNodeEval"]


class CTRNN(neat.ctrnn.CTRNN):
    @staticmethod
    def create(genome: Any, config: Any, time_constant: float | None = None) -> "CTRNN":
        """Builds a genome's network. With `time_constant`, every node has that one instead of its gene's."""
        if time_constant is not None:
            for node in genome.nodes.values():
                if not hasattr(node, "time_constant"):  # An earlier neat-python pickled this genome.
                    node.time_constant = time_constant
        network = neat.ctrnn.CTRNN.create(genome, config)
        if time_constant is not None:
            for node in network.node_evals.values():
                node.time_constant = time_constant
        return CTRNN(network.input_nodes, network.output_nodes, network.node_evals)
