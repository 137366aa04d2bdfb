"""What a comparator that learns from rewards is given. The protocol `algorithms.practice.Practice` describes it."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from neuroevo.config.population_spec import PopulationSpec
from neuroevo.engine.episodes import Request
from neuroevo.engine.exploring.compiled_games import CompiledGames
from neuroevo.engine.exploring.experience import Experience, Explorer
from neuroevo.engine.exploring.plain_games import Explorations, joined
from neuroevo.engine.exploring.probe import levels_of, probe_cost
from neuroevo.engine.scripts import IDLE, Script
from neuroevo.errors import NOTICE, ScenarioError
from neuroevo.networks.controller import Controller
from neuroevo.networks.kinds.feed_forward import FeedForward
from neuroevo.numerics.arrays import LANES, Floats
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.contract import CompiledScenario
from neuroevo.search.parts.failures import guard_of
from neuroevo.search.rewards import Rewards
from neuroevo.search.rollout import Episodes, Rollout
from neuroevo.search.scorer import request_for
from neuroevo.search.selector import Selector
from neuroevo.search.task import Task
from neuroevo.settings.budget import Cost

log = logging.getLogger(__name__)

TURNS = 128
"""A compiled game's batch is spread over so many games that each gets at least so many decisions."""
EPISODES_PER_GAME = 10
"""A budget of episodes is spread over so few games that each can finish so many."""
MOST_VALIDATIONS = 40
VALIDATION_SHARE = 0.05
"""Of the budget. The last validation comes on top."""
PROBE_SHARE = 0.1
"""The search for an action's levels is left out if it would cost more of the budget."""
MANY_STEPS = 500_000_000
MOST_FRUITLESS_EPISODES = 100


def warn_of_other_terms(method: str, spec: PopulationSpec) -> None:
    """Names each of a config's settings that a learner from rewards cannot follow."""
    (problem,) = spec.problems
    if not isinstance(spec.kind, FeedForward):
        log.warning(
            "%s trains a feed-forward network, without memory, although `network` is %s.", method, spec.kind.use
        )
    if problem.settings.compile:
        log.warning("%s trains on %s in plain Python. `compile` only speeds up its validation.", method, problem.label)
    if guard_of(problem.settings) and isinstance(problem.scenario, CompiledScenario):
        log.warning(
            "%s steps %s in this process, so `on_error` and `episode_timeout` cover only its validation and test.",
            method,
            problem.label,
        )


class TaskPractice:
    """Chooses the training episodes as the task's parts want them, charges them, and times the validations."""

    def __init__(
        self, task: Task, selector: Selector, submit: Callable[[Controller, int, str], None], rng: np.random.Generator
    ) -> None:
        """`submit` validates the controller of so many batches, each of which counts as a generation, with a remark."""
        (self._scenario_task,) = task.scenarios
        problem = self._scenario_task.problem
        self.scenario = problem.game
        self.is_normalised = bool(problem.settings.normalise)
        self.longest_episode = 0
        assert task.spending.budget
        self._budget = task.spending.budget
        self._task = task
        self._selector = selector
        self._submit = submit
        self._rng = rng
        self._rewards = Rewards(problem.function)
        self._has_said_it_is_long = False
        self._remark = ""
        self._final_rewards = 0.0
        self._other_rewards = 0.0
        """Sums of their sizes."""
        self._batches = 0
        self._seed_draws = 0
        self._game_steps = 0
        self._agent_steps = 0
        """The steps of training as the budget counts them, and with one for each agent."""
        self._games: CompiledGames | None = None
        self._stage: Any = None
        """The scenario that those games play."""
        self._next_validation = 1 / MOST_VALIDATIONS
        self._before_batch = task.spending.total
        self._network: Controller = Script(IDLE)
        """The latest controller. Parts see it, and a fitness function may ask for its size."""

    @property
    def progress(self) -> float:
        return min(self._budget.share(self._task.spending.total), 1)

    @property
    def expected_steps(self) -> float:
        if self._budget.steps:
            return self._budget.steps * (self._agent_steps / self._game_steps if self._game_steps else 1)
        return self._agent_steps / self.progress if self._agent_steps else 0

    @property
    def final_share(self) -> float:
        if not self._other_rewards:
            return 1
        return self._final_rewards / (self._final_rewards + self._other_rewards)

    def levels(self) -> int | None:
        scenario = self.scenario
        if not (isinstance(scenario, CompiledScenario) and scenario.clips_actions):
            return None
        cost = Cost(*probe_cost(scenario))
        if self._budget.share(cost) > PROBE_SHARE:
            return None
        self._charge(cost.episodes, cost.steps)
        levels = levels_of(scenario, self._scenario_task.problem.seeds(Split.TRAIN)[0], self._rng)
        if levels:
            self._remark = f"chooses among {levels} values of each action"
        return levels

    def _charge(self, episodes: int, steps: int) -> None:
        self._scenario_task.tally.episodes += episodes
        self._scenario_task.tally.steps += steps

    def goes_on_with(self, controller: Controller) -> bool:
        self._network = controller
        if not self._batches:
            return True
        spending = self._task.spending
        batch = self._next_batch_cost()
        validation = self._validation_cost()
        if not spending.covers(batch + validation):
            self._submit(controller, self._batches, self._remark)
            return False

        leader = None
        if self.progress >= self._next_validation and spending.covers(batch + 2 * validation):
            self._submit(controller, self._batches, self._remark)
            leader = controller
            share = self._validation_cost() / self._budget.amount
            self._next_validation = self.progress + max(share / VALIDATION_SHARE, 1 / MOST_VALIDATIONS)
        self._say_if_long()
        self._task.after_generation(self._batches, leader)
        return not self._selector.best.on_target

    def play(self, explorer: Explorer, decisions: int, repeat: int) -> tuple[Experience, Floats]:
        spending = self._task.spending
        self._before_batch = spending.total
        episodes = self._scenario_task.episodes(Split.TRAIN, self._batches)
        rollout = self._scenario_task.rollout(episodes, self._network, ["the exploring policy"])
        request = request_for(rollout)
        with spending.playing(Split.TRAIN):
            form = request.scenario if rollout.guard else request.scenario.fastest_form()
            if rollout.opponents:
                form = form.against(rollout.opponents[int(self._rng.integers(len(rollout.opponents)))])
            request = replace(request, scenario=form)
            if isinstance(form, CompiledScenario):
                experience = self._play_compiled(form, rollout, explorer, decisions, repeat)
            else:
                experience = self._play_plain(request, episodes, explorer, decisions, repeat)
            self._charge(experience.episodes, experience.steps)
        rewards = self._rewards.of(experience, request)
        self._note(experience, rewards, repeat)
        return experience, rewards

    def _next_batch_cost(self) -> float:
        """A cautious guess: twice the latest with its learning, and a margin for episodes that end out of turn."""
        latest = self._task.spending.total - self._before_batch
        if self._games:
            margin = Cost(episodes=self._games.count)
        else:
            margin = Cost(steps=self.longest_episode * self.scenario.agents)
        return (latest + latest + margin).in_unit(self._budget.unit)

    def _say_if_long(self) -> None:
        if self._budget.episodes and self.expected_steps > MANY_STEPS and not self._has_said_it_is_long:
            self._has_said_it_is_long = True
            text = "%s of %s are over %s steps to learn from, which takes long. `budget: {steps: N}` sets their number."
            log.log(NOTICE, text, self._budget, self.scenario.name, f"{MANY_STEPS:,}")

    def _validation_cost(self) -> float:
        validations = 1 + sum(part.further_validations for part in self._scenario_task.parts)
        return validations * self._task.cost(Split.VALIDATION)

    def _note(self, experience: Experience, rewards: Floats, repeat: int) -> None:
        self._batches += 1
        self._game_steps += experience.steps
        self._agent_steps += rewards.size * repeat
        steps = max(experience.measures[-1].max(), experience.final_measures[-1].max(initial=0))
        self.longest_episode = max(self.longest_episode, int(steps))
        self._final_rewards += np.abs(rewards[experience.ended]).sum()
        self._other_rewards += np.abs(rewards[~experience.ended]).sum()

    def _seeds(self, episodes: Episodes, count: int) -> Floats:
        """So many more training episodes. With `fixed_episodes`, they are drawn from the few fixed ones."""
        self._seed_draws += 1
        if episodes.is_fixed:
            return self._rng.choice(episodes.seeds(), count)
        return np.resize(replace(episodes, wanted=count, generation=self._seed_draws - 1).seeds(), count)

    def _play_compiled(
        self, form: CompiledScenario, rollout: Rollout, explorer: Explorer, decisions: int, repeat: int
    ) -> Experience:
        count = decisions / (TURNS * form.agents)
        if self._budget.episodes:
            count = min(count, self._budget.episodes / EPISODES_PER_GAME)
        count = LANES * max(int(count / LANES), 1)
        games = self._games
        # Starting afresh loses the episodes that are under way, so it is done only for a large gain.
        if games is None or count >= 2 * games.count or rollout.episodes.scenario is not self._stage:
            games = CompiledGames(form, count, lambda wanted: self._seeds(rollout.episodes, wanted))
        elif rollout.opponents:
            games.go_on_as(form)
        self._games = games
        self._stage = rollout.episodes.scenario
        return games.explore(explorer, math.ceil(decisions / (games.count * form.agents)), repeat, self._rng)

    def _play_plain(
        self, request: Request, episodes: Episodes, explorer: Explorer, decisions: int, repeat: int
    ) -> Experience:
        """Plays in rounds, each of which should bring half of the decisions that are still missing."""
        assert self._scenario_task.scorer
        engine = self._scenario_task.scorer.engine
        noise_seed = int(self._rng.integers(2**63))
        explorations = Explorations(**vars(request), explorer=explorer, repeat=repeat, noise_seed=noise_seed)
        played: list[Experience] = []
        begun = 0
        while (found := sum(one.ended.size for one in played)) < decisions:
            count = math.ceil((decisions - found) / 2 / (found / len(played))) if played else 1
            (results,) = engine.run([replace(explorations, seeds=self._seeds(episodes, count), first_episode=begun)])
            begun += count
            if results.values is not None:
                played += [one for one in results.values[0] if isinstance(one, Experience)]
            if not played and begun >= MOST_FRUITLESS_EPISODES:
                raise ScenarioError(f"{self.scenario.name}: {begun} training episodes in a row failed, or had no step.")
        return joined(played)._replace(episodes=begun)
