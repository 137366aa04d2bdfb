"""What PPO does while all its decisions are rewarded alike, as they are until a car first reaches its hilltop.

Advantages are then nothing but the critic's errors, and a policy that followed them would stop exploring. So such a
batch is not learnt from. Random decisions also cancel out if they change in every step, so they are held for longer.
"""

from neuroevo.engine.exploring.experience import Experience
from neuroevo.numerics.arrays import Floats

BATCHES_PER_DOUBLING = 2
HIGHEST_LEVEL = 9


class Dullness:
    """A level that rises with each dull batch, and falls with each other one."""

    def __init__(self) -> None:
        self._level = 0
        self._has_been_rewarded = False

    @property
    def stretch(self) -> int:
        """How many times longer than usual decisions should be held."""
        return int(2 ** (self._level // BATCHES_PER_DOUBLING))

    def finds_lesson_in(self, experience: Experience, rewards: Floats, longest_episode: int) -> bool:
        """Notes a batch, and returns whether to learn from it."""
        if rewards.any():
            self._has_been_rewarded = True
            has_early_end = (experience.final_measures[-1] < longest_episode).any()
            has_lesson = bool(rewards.min() < rewards.max() or has_early_end)
        else:
            # Where rewards are rare, the critic carries them back into the batches that have none.
            has_lesson = self._has_been_rewarded
        self._level = max(self._level - 1, 0) if has_lesson else min(self._level + 1, HIGHEST_LEVEL)
        return has_lesson
