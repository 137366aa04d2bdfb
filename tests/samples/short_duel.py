import neuroevo
from neuroevo.scenarios.pong.duel import PongDuel


class ShortDuel(PongDuel):
    """A match, as self-play needs, with a parameter for stages to change."""

    class Params(neuroevo.Settings):
        steps: int = 300

    @property
    def max_steps(self):
        return self.params.steps
