"""`on_error` and `episode_timeout`: a run that goes on when its simulator raises, crashes or hangs.

The engine contains each failure. This part decides what it means for the scores, counts it and logs it.
"""

import logging
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import Any, Self
from weakref import WeakSet

import numpy as np
from pydantic import model_validator

from neuroevo.engine.faults.guard import Failure, Guard, Kind, OnError
from neuroevo.errors import ScenarioError
from neuroevo.messages import about
from neuroevo.numerics.arrays import Bools, Floats
from neuroevo.search.parts.part import Part, PartSetup
from neuroevo.search.rollout import Played, Rollout
from neuroevo.settings.model import added

log = logging.getLogger(__name__)

NEARLY_ALL = 0.9
EPISODES_TO_GIVE_UP = 4
"""All genomes meet the same episodes, so one bad episode can fail them all. So many in a row are no accident."""
MOST_KEPT_AT_ONCE = 10

keeper: ContextVar[Callable[[PartSetup, Rollout, Failure], Path | None] | None] = ContextVar("keeper", default=None)
"""Saves a failure so that it can be replayed, and returns its path within the run's folder. A run sets it."""
_warned_of: WeakSet[object] = WeakSet()
"""The scenarios whose first failure has been shown. Each baseline and test has a part of its own."""


def guard_of(settings: Any) -> Guard | None:
    """The guard that a scenario's entry asks for, if any."""
    if settings.on_error == "stop" and settings.episode_timeout is None:
        return None
    return Guard(settings.on_error, settings.episode_timeout)


class Failures(Part):
    class Keys(Part.Keys):
        on_error: OnError = added("stop")
        """What to do when an episode raises, crashes or times out: `stop` the run, `retry` the episode, or `cull` the
        genome, which ranks it last."""
        episode_timeout: float | None = added(gt=0, le=1e8)
        """Seconds after which an episode is ended, and counts as failed."""

        @model_validator(mode="after")
        def _can_fork(self) -> Self:
            if guard_of(self) and not hasattr(os, "fork"):
                raise ValueError("`on_error` and `episode_timeout` need fork, which Windows lacks. Use WSL")
            return self

    name = "failures"
    suits_eval_genome = True
    applies_outside_search = True

    def __init__(self, setup: PartSetup) -> None:
        super().__init__(setup)
        self._counts: Counter[Kind] = Counter()
        """Of the last generation, with its validation."""
        self._hopeless_episodes = 0
        """The episodes of the latest generations, as far back as nearly all of each one's failed."""

    @classmethod
    def is_wanted(cls, settings: Any) -> bool:
        return guard_of(settings) is not None

    def adjust(self, rollout: Rollout) -> Rollout:
        return replace(rollout, guard=guard_of(self.setup.settings))

    def learn(self, rollout: Rollout, played: Played) -> Played:
        if rollout.episodes.is_training:
            self._counts = Counter()
        self._counts.update(failure.fault.kind for failure in played.failures)
        if played.failures:
            self._log(rollout, played.failures)
        self._stop_if_hopeless(rollout, played)
        if not played.failed.any():
            return played
        return _scored(played, _culled(played.failed, rollout.episodes.is_training))

    def _log(self, rollout: Rollout, failures: Sequence[Failure]) -> None:
        """Each failure gets a line in the log, and the first one a warning."""
        keep = keeper.get()
        examples = _examples(failures)
        seeds = rollout.episodes.seeds()
        for failure in failures:
            line = f"{_described(rollout, failure)} Its seed is {int(seeds[failure.episode])}."
            if not failure.is_final:
                line += " Played again, it finished."
            if keep and failure in examples and (file := keep(self.setup, rollout, failure)):
                line += f" It is kept as {file}"
            if self.setup.scenario in _warned_of:
                log.info("Failed: %s", line)
            else:
                text = "Failed: %s\nThis scenario's further failures are only logged and counted."
                log.warning(text, line, extra=about(self.setup.scenario.name))
                _warned_of.add(self.setup.scenario)
            # An exception's stack has been logged where it was raised.
            if failure in examples and failure.fault.trace and failure.fault.kind is not Kind.EXCEPTION:
                log.info("%s", failure.fault.trace.rstrip())

    def _stop_if_hopeless(self, rollout: Rollout, played: Played) -> None:
        """Raises once nearly all have failed in enough training episodes, or in training and then in validation."""
        failed = played.failed
        nearly_all_failed = failed.mean() >= NEARLY_ALL
        if rollout.episodes.is_training:
            self._hopeless_episodes = self._hopeless_episodes + rollout.episodes.count if nearly_all_failed else 0
            is_hopeless = self._hopeless_episodes >= EPISODES_TO_GIVE_UP
        else:
            is_hopeless = nearly_all_failed and self._hopeless_episodes > 0
        if is_hopeless:
            first = next(failure for failure in played.failures if failure.is_final)
            raise ScenarioError(
                f"Nearly all episodes fail, most recently {failed.sum():,} of {failed.size:,}, so nothing can be "
                f"learnt. The first of those: {_described(rollout, first)}"
            )

    def statistics(self) -> Mapping[str, float]:
        return {
            "failures": self._counts.total(),
            "crashes": self._counts[Kind.CRASH],
            "timeouts": self._counts[Kind.TIMEOUT],
        }

    def state(self) -> dict[str, Any]:
        return {"hopeless_episodes": self._hopeless_episodes}

    def restore(self, state: dict[str, Any]) -> None:
        self._hopeless_episodes = state["hopeless_episodes"]


def _described(rollout: Rollout, failure: Failure) -> str:
    name = rollout.names[failure.controller]
    who = name if isinstance(name, str) else f"genome {name}"
    episodes = rollout.episodes
    return f"{episodes.scenario.name}, {who}, {episodes.name} {failure.episode}: {failure.fault.problem.rstrip('.')}."


def _examples(failures: Sequence[Failure]) -> list[Failure]:
    """A few of the failures, with each different problem among them if there is room."""
    seen: Counter[str] = Counter()
    by_repetition = []
    for failure in failures:
        by_repetition.append((seen[failure.fault.problem], failure))
        seen[failure.fault.problem] += 1
    return [failure for _, failure in sorted(by_repetition)[:MOST_KEPT_AT_ONCE]]


def _culled(failed: Bools, is_training: bool) -> Bools:
    """Which controllers are to blame for their failures. `failed` is [controller, episode]."""
    if not is_training:
        # Among hundreds of episodes nearly every candidate meets a failure, and one of them must still be champion.
        return np.asarray(failed.mean(axis=1) > 0.5)
    fails_everyone = failed.all(axis=0)
    return np.asarray((failed & ~fails_everyone).any(axis=1) | failed.all(axis=1))


def _scored(played: Played, culled: Bools) -> Played:
    """Counts each failed episode as its controller's worst finished one, so that failing never pays."""
    failed = played.failed
    worst = np.where(failed, np.inf, played.fitness).argmin(axis=1, keepdims=True)
    finished_none = failed.all(axis=1, keepdims=True)

    def with_worst(values: Floats) -> Floats:
        filled = np.where(failed, np.take_along_axis(values, worst, axis=1), values)
        return np.where(finished_none, np.nan, filled)

    return replace(
        played,
        metrics={name: with_worst(values) for name, values in played.metrics.items()},
        fitness=np.where(culled[:, None], -np.inf, with_worst(played.fitness)),
    )
