"""`normalise: true`: networks see each observation less its mean, over its standard deviation."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from neuroevo.networks.wiring import Normalisation, Wiring
from neuroevo.numerics.moments import Moments
from neuroevo.search.parts.part import Part, PartSetup
from neuroevo.search.rollout import Played, Rollout
from neuroevo.settings.markers import IN_LAYOUT
from neuroevo.settings.model import added

if TYPE_CHECKING:
    from neuroevo.storage.saved_controller import Binding

INHERITED_WEIGHT = 1e7
"""A warm start's statistics count as so many observations, so that its networks go on seeing what they did."""
ROUNDING = 1e-14
"""An observation that varies by less than this share of its size differs only by rounding."""
SMALLEST_DEVIATION = 1e-15


class Normaliser(Part):
    """Its statistics come from the training episodes alone."""

    class Keys(Part.Keys):
        normalise: Annotated[bool, IN_LAYOUT] = added(False)
        """Scales each observation by its mean and standard deviation in the training episodes so far."""

    name = "normaliser"

    def __init__(self, setup: PartSetup) -> None:
        super().__init__(setup)
        self._moments = Moments.empty(len(setup.scenario.observations))

    @classmethod
    def unmet_need(cls, settings: Any, source: Binding) -> str | None:
        if source.normalisation and not settings.normalise:
            return "normalise: true"
        if settings.normalise and not source.normalisation:
            return "normalise: false"
        return None

    def start_from(self, source: Binding) -> None:
        """Observations are matched by name. One that the source lacks starts with mean 0 and deviation 1."""
        assert source.normalisation
        known = dict(zip(source.observations, zip(*source.normalisation, strict=True), strict=True))
        mean, deviation = np.transpose([known.get(name, (0, 1)) for name in self.setup.scenario.observations])
        self._moments = Moments(INHERITED_WEIGHT, mean, INHERITED_WEIGHT * deviation**2)

    def rewire(self, wiring: Wiring) -> Wiring:
        """A network that comes with statistics of its own, as a saved champion does, keeps them."""
        if wiring.normalisation:
            return wiring
        return replace(wiring, normalisation=self._normalisation())

    def adjust(self, rollout: Rollout) -> Rollout:
        return replace(rollout, moments=rollout.episodes.is_training)

    def _normalisation(self) -> Normalisation:
        """An observation that has not varied is only centred."""
        mean = self._moments.mean
        deviation = np.sqrt(self._moments.variance)
        has_varied = deviation > ROUNDING * np.abs(mean) + SMALLEST_DEVIATION
        deviation = np.where(has_varied, deviation, 1)
        return tuple(mean.tolist()), tuple(deviation.tolist())

    def learn(self, rollout: Rollout, played: Played) -> Played:
        if played.moments is not None:
            self._moments = self._moments.merged(played.moments)
        return played

    def state(self) -> dict[str, Any]:
        return self._moments._asdict()

    def restore(self, state: dict[str, Any]) -> None:
        self._moments = Moments(**state)
