"""Every part that a task can have."""

from neuroevo.search.parts.curriculum import Curriculum
from neuroevo.search.parts.episode_count import EpisodeCount
from neuroevo.search.parts.failures import Failures
from neuroevo.search.parts.league import League
from neuroevo.search.parts.normaliser import Normaliser
from neuroevo.search.parts.part import Part

PARTS: list[type[Part]] = [
    Failures,  # It comes first, so that the others learn from scores in which failures have been settled.
    Curriculum,
    EpisodeCount,
    Normaliser,
    League,
]
"""In the order in which they change a rollout."""
