"""A task that needs learning within an episode, in the manner of those of Soltoggio et al. 2008."""

from pydantic import Field

from neuroevo.kernels import CompiledScenario, EpisodeCounts, Settings
from neuroevo.scenarios.association import drawing, rules

MOST_TRIALS = 10_000


class Association(CompiledScenario):
    """Learn each cue's answer from feedback, and learn it again when the answers change."""

    class Params(Settings):
        cues: int = Field(8, ge=1, le=rules.MOST_CUES)
        """Each has an answer, -1 or +1."""
        trials: int = Field(200, ge=1, le=MOST_TRIALS)
        """After half of them, the answers are drawn anew."""

    name = "association"
    actions = ("guess",)
    metrics = ("right",)
    bounds = {"right": (0, 1)}
    default_episodes = EpisodeCounts(4, 48, 1000)
    fixed_length = True
    most_steps = 2 * MOST_TRIALS
    scripted = {"remember": rules.remember}
    State = rules.State
    Constants = rules.Constants
    reset = rules.reset
    observe = rules.observe
    step = rules.step
    draw = drawing.draw
    draw_paths = drawing.draw_paths
    steps_per_second = 4

    def __init__(self, params: Settings | None = None) -> None:
        super().__init__(params)
        self.max_steps = 2 * self.params.trials
        self.observations = (*(f"cue_{cue}" for cue in range(self.params.cues)), "feedback")
