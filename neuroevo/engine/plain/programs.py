"""Gives a plain Python scenario its programs, and says why if it can have none."""

import linecache
import math
from collections.abc import Callable
from typing import Any

from neuroevo.compiler.digest import is_users
from neuroevo.compiler.port import Obstacle, Refused, Rules
from neuroevo.compiler.program import Program, key_of, program_of
from neuroevo.engine.scripts import IDLE, opponents_in
from neuroevo.errors import InputError
from neuroevo.scenarios.contract import PythonScenario, Scenario

MOST_OBSTACLES_NAMED = 5


class CompiledPlay:
    """A scenario's programs. Its copies share them, and they travel to workers with it."""

    def __init__(self) -> None:
        self._programs: dict[str | None, tuple[str, Program]] = {}
        """With its key, by the name of the second side's script."""
        self.needs_room = False
        """Whether most episodes have needed more memory than they get side by side."""

    def program(self, script: str | None) -> Program:
        return self._programs[script][1]

    def update(self, scenario: PythonScenario, script: str | None) -> None:
        """Compiles the game against a script or, given None, against networks, unless nothing has changed since."""
        rules = rules_of(scenario, script)
        if script in self._programs:
            key, program = self._programs[script]
            if key == key_of(rules, program.assigned):
                return
        try:
            program = program_of(rules)
        except Refused as refused:
            raise InputError(f"{scenario.name} cannot be compiled.\n{reasons(refused)}") from None
        self._programs[script] = key_of(rules, program.assigned), program


def is_plain_game(scenario: object) -> bool:
    """Whether a scenario's `play` is the user's plain Python, and no adapter of ours."""
    return isinstance(scenario, PythonScenario) and is_users(type(scenario).play.__module__)


def compile_scenario(scenario: Scenario, meets_networks: bool = False) -> None:
    """Compiles a scenario against its opponent and, if asked, against networks. Raises InputError if that fails."""
    if not is_plain_game(scenario):
        raise InputError(f"`compile` is for a PythonScenario of your own, and {scenario.name} is none.")
    assert isinstance(scenario, PythonScenario)
    compiled = CompiledPlay()
    compiled.update(scenario, opposing_script(scenario))
    if meets_networks:
        compiled.update(scenario, None)
    scenario.compiled_play = compiled


def bring_up_to_date(scenario: PythonScenario) -> None:
    """Compiles a scenario again if a constant has changed, or it has a new opposing script. Workers never compile."""
    scenario.compiled_play.update(scenario, opposing_script(scenario))


def opposing_script(scenario: Scenario) -> str | None:
    """Returns the name of the script that plays the second side, if one does."""
    return next((opponent.name for opponent in opponents_in(scenario) if opponent.name), None)


def rules_of(scenario: Scenario, script: str | None) -> Rules:
    function: Callable[..., Any] | None = None
    if script is not None and script != IDLE:
        function = scenario.scripted[script]
    return Rules(
        scenario=scenario,
        observations=len(scenario.observations),
        actions=len(scenario.actions),
        sides=scenario.sides,
        measures=tuple(scenario.measures),
        largest_action=1.0 if scenario.clips_actions else math.inf,
        is_scripted=script is not None,
        script=function,
    )


def described(obstacle: Obstacle) -> str:
    """Returns the user's line, and what is wrong with it."""
    if not obstacle.file:
        return obstacle.text
    linecache.checkcache(obstacle.file)
    code = linecache.getline(obstacle.file, obstacle.line).strip()
    return f"{obstacle.file}, line {obstacle.line}: {code}\n  {obstacle.text}"


def reasons(refused: Refused) -> str:
    first_of_each_line: dict[tuple[str, int], Obstacle] = {}
    for obstacle in refused.obstacles:
        first_of_each_line.setdefault((obstacle.file, obstacle.line), obstacle)
    return "\n".join(map(described, list(first_of_each_line.values())[:MOST_OBSTACLES_NAMED]))
