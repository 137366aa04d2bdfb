"""prototype"""
import math

import numpy as np
from pydantic import Field

from neuroevo.algorithms.contract import Algorithm, Scores, Setup
from neuroevo.algorithms.neat_cma.strategy import K, Strategy
from neuroevo.algorithms.neat_cma.topology import BIAS, Topology, between, new_nodes
from neuroevo.settings.model import Settings

K.update(s0=0.2, hidden=0, grow=2, period=40, pshare=0.25, prune=1.0, avg=0.0, pop=0, acts="tanh", cascade=0, win=0.5, bias=1.0, reheat=0.0, relink=1, product=0, newscale=1.0)


class NeatCma(Algorithm):
    class Params(Settings):
        population: int | None = Field(None, ge=4, le=100_000)

    method, sizes_its_population, chooses_episodes = "neat-cma", True, True

    def __init__(self, params: Settings, setup: Setup) -> None:
        super().__init__(params, setup)
        self.encoding = setup.direct
        self.population = self.params.population or K["pop"] or 32

    def memory(self): return 0.0

    def start(self) -> None:
        setup = self.setup
        outputs = np.arange(setup.outputs)
        sources = [*(-1 - np.arange(setup.inputs)), *[BIAS] * bool(K["bias"]), *([] if setup.neat.feed_forward else outputs)]
        self.topology = Topology(new_nodes(outputs, [setup.output_activation or "tanh"] * len(outputs), setup), between(sources, outputs))
        n = len(self.topology.terms)
        self.strategy = Strategy.around(np.zeros(n), K["s0"] * np.where(self.topology.is_bias, K["bias"], 1))
        self.age, self.next_change, self.average = 0, K["period"], self.strategy.mean
        if K["hidden"]: self._grow(K["hidden"])

    def _grow(self, count):
        setup, (nodes, terms), rng = self.setup, self.topology, self.rng
        keys = nodes["key"].max() + 1 + np.arange(count)
        outputs, hidden = np.arange(setup.outputs), nodes["key"][setup.outputs:]
        inputs = -1 - np.arange(setup.inputs)
        new = new_nodes(keys, list(rng.choice(K["acts"].split("+"), count)), setup)
        parts = []
        for i, key in enumerate(keys):
            if rng.random() < K["product"]:
                new["aggregation"][i], new["activation"][i] = 1, 9
                parts.append(between([rng.choice(inputs), rng.choice([*hidden] or [*inputs])], [key]))
                parts[-1] = np.unique(parts[-1], axis=0)
                continue
            sources = [*inputs, *[BIAS] * bool(K["bias"]), *rng.permutation(hidden)[: K["cascade"]]]
            if not setup.neat.feed_forward: sources += [*outputs, *keys]
            parts.append(between(sources, [key]))
        incoming = np.vstack(parts)
        outgoing = between(keys, outputs)
        if K["relink"]:
            have = set(map(tuple, terms.tolist()))
            possible = np.vstack([between([*inputs, *[BIAS] * bool(K["bias"])], nodes["key"][nodes["aggregation"] == 0]), between(hidden, outputs)])
            missing = np.array([t for t in possible.tolist() if tuple(t) not in have], np.int64).reshape(-1, 2)
            outgoing = np.vstack([outgoing, rng.permutation(missing)[: math.ceil(len(missing) * K["relink"] / 4)]])
        typical = float(np.median(self.strategy.scales)) * K["newscale"]
        fan = np.bincount(incoming[:, 1])[incoming[:, 1]]
        self.strategy.extend(
            np.append(rng.normal(0, np.where(fan <= 2, 1, K["win"] * 2 / np.sqrt(fan))), np.zeros(len(outgoing))),
            np.full(len(incoming) + len(outgoing), typical),
        )
        self.topology = Topology(np.concatenate([nodes, new]), np.vstack([terms, incoming, outgoing]))
        self.average = self.strategy.mean

    def _prune(self):
        s = self.strategy
        kept = np.abs(self.average) > K["prune"] * s.scales
        kept = self.topology.in_use(kept, self.setup.outputs)
        if kept.sum() > 1 and not kept.all():
            s.keep(kept)
            self.topology = self.topology.with_terms(kept, self.setup.outputs)
        self.average = s.mean

    def ask(self):
        if self.age >= self.next_change:
            self.next_change = self.age + max(K["period"], K["pshare"] * self.age)
            if K["prune"]: self._prune()
            if K["reheat"]: self.strategy.scales = np.maximum(self.strategy.scales, K["reheat"])
            if K["grow"]: self._grow(K["grow"])
        self._z = self.strategy.draw(self.population, self.rng)
        return self.topology.genes(self.strategy.mean + self.strategy.steps(self._z))

    def tell(self, scores: Scores) -> None:
        s = self.strategy
        s.update(self._z, scores.fitness)
        if K["decay"]: s.mean = s.mean * (1 - K["decay"])
        if K.get("l1"): s.mean = np.sign(s.mean) * np.maximum(np.abs(s.mean) - K["l1"] * s.scales, 0)
        if K["floor"]: s.scales = s.scales * max(1, K["floor"] / np.median(s.scales))
        if K.get("ceil"): s.scales = np.minimum(s.scales, K["ceil"])
        self.age += 1
        self.average = K["avg"] * self.average + (1 - K["avg"]) * s.mean

    def favourite(self):
        return self.topology.genes(self.average[None])

    def statistics(self):
        return {"step_size": float(np.median(self.strategy.scales)), "size": len(self.average), "w": np.median(np.abs(self.average))}

    def state(self): return {}
