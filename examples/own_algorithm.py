"""A complete algorithm: the cross-entropy method. It gets checkpoints, exact resume, plots and every back end."""

import numpy as np

import neuroevo


class CrossEntropy(neuroevo.Algorithm):
    class Params(neuroevo.Algorithm.Params):
        elite_share: float = 0.2

    def start(self):
        self.mean, self.spread = np.zeros(self.dimensions), np.ones(self.dimensions)

    def ask(self):
        self.samples = self.rng.normal(self.mean, self.spread, (self.population, self.dimensions))
        return self.samples

    def tell(self, scores):
        count = max(2, round(self.params.elite_share * self.population))
        elites = self.samples[np.argsort(-scores.fitness)[:count]]
        self.mean, self.spread = elites.mean(axis=0), elites.std(axis=0) + 0.02


if __name__ == "__main__":
    config = {"scenarios": ["cartpole"], "algorithm": {"use": CrossEntropy, "layers": [4]}, "budget": 50_000}
    champion = neuroevo.run(config, out="populations/cross-entropy").scores["cartpole"][0]
    print(f"The pole stays up for {champion.metrics['steps'].mean:.0f} steps of 500.")
