"""Says once when a game could be compiled, and when a compiled one needs Python after all."""

import logging

from numba.core.compiler_lock import global_compiler_lock

from neuroevo.compiler.port import Obstacle, Refused
from neuroevo.engine.plain.programs import described, is_plain_game, opposing_script, rules_of
from neuroevo.errors import NOTICE
from neuroevo.scenarios.contract import PythonScenario

log = logging.getLogger(__name__)

SLOW_SECONDS = 10.0
"""After so much play in Python, it is worth a second to find out whether a game compiles."""

_hand_overs_noted: set[tuple[str, str, int]] = set()
_games_tried: set[type] = set()


def note_hand_over(scenario: PythonScenario, obstacle: Obstacle) -> None:
    place = (scenario.name, obstacle.file, obstacle.line)
    if place not in _hand_overs_noted:
        _hand_overs_noted.add(place)
        text = "%s: episodes that meet this are played again in Python, which is slower.\n%s"
        log.log(NOTICE, text, scenario.name, described(obstacle))


class SlowGames:
    """Counts the time that plain games take without `compile`."""

    def __init__(self) -> None:
        self._seconds: dict[type, float] = {}

    def add(self, scenario: PythonScenario, seconds: float) -> None:
        game = type(scenario)
        if game in _games_tried or not is_plain_game(scenario) or scenario.compiled_play:
            return
        self._seconds[game] = self._seconds.get(game, 0) + seconds
        if self._seconds[game] < SLOW_SECONDS:
            return
        _games_tried.add(game)
        if _would_compile(scenario):
            text = "%s could be compiled, which is usually many times faster. Add `compile: true` beside its `use`."
            log.log(NOTICE, text, scenario.name)


def _would_compile(scenario: PythonScenario) -> bool:
    from neuroevo.compiler.translator import translate

    try:
        with global_compiler_lock:
            translate(rules_of(scenario, opposing_script(scenario)))
    except Refused:
        return False
    return True
