"""A whole new part. Run as a script, this file registers it and makes runs with and without it."""

from dataclasses import replace

import numpy as np

from neuroevo.numerics.seeds import derive_seed
from neuroevo.search.parts.part import Part
from neuroevo.search.parts.registry import PARTS
from neuroevo.settings.model import added


class NoisySensors(Part):
    """In training, each observation is off by an error that drifts from one generation to the next."""

    class Keys(Part.Keys):
        noise: float = added(0.0, ge=0)

    name = "noisy_sensors"

    def __init__(self, setup):
        super().__init__(setup)
        self._errors = np.zeros(len(setup.scenario.observations))

    def adjust(self, rollout):
        if not rollout.episodes.is_training:
            return rollout
        shifted = (tuple(self._errors), (1.0,) * len(self._errors))
        wiring = replace(rollout.controllers.wiring, normalisation=shifted)
        return replace(rollout, controllers=replace(rollout.controllers, wiring=wiring))

    def after_generation(self, generations, validate):
        rng = np.random.default_rng(derive_seed(self.name, self.setup.first_training.seed, generations))
        self._errors = self._errors + rng.normal(0, self.setup.settings.noise, len(self._errors))
        return False

    def statistics(self):
        return {"sensor_error": float(np.abs(self._errors).max())}

    def state(self):
        return {"errors": self._errors}

    def restore(self, state):
        self._errors = state["errors"]


if __name__ == "__main__":
    PARTS.append(NoisySensors)

    import neuroevo

    entry = {"episodes": 4, "validation_episodes": 8, "test_episodes": 2}
    config = {"scenarios": {"cartpole": entry}, "population": 20, "generations": 8, "page": False}
    noisy = {"scenarios.cartpole.noise": 0.05}
    neuroevo.run(config, out="plain")
    neuroevo.run(config, out="whole", settings=noisy)
    neuroevo.run(config, out="stopped", settings=noisy | {"generations": 4})
    neuroevo.resume("stopped", settings={"generations": 8})
