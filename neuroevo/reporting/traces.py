"""The replay of a scenario that has no drawing: a strip for each observation and action, over the steps."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.canvas import INK, PLAYER, RIVAL
from neuroevo.scenarios.contract import Frame, Scenario

MOST_STRIPS = 10
LEAST_FOR_ACTIONS = 4
"""So many of the strips go to actions, if there are as many, however many observations there are."""
LONGEST_NAME = 18
FLAT = 1e-4
"""A signal that changes by less than this share of its size is drawn as constant, and not as magnified noise."""
STRIP_HEIGHT = 0.8
"""The rest of each unit of height is the gap to the next strip."""


def draw_traces(axes: Axes, scenario: Scenario, frames: Sequence[Frame], index: int) -> None:
    """Draws the first agent's whole episode faintly, and in full colour up to the frame of that index."""
    is_first_agents = [getattr(frame, "_agent", 0) == getattr(frames[0], "_agent", 0) for frame in frames]
    own_frames = [frame for frame, is_own in zip(frames, is_first_agents, strict=True) if is_own]
    steps_shown = sum(is_first_agents[: index + 1])

    actions = scenario.actions[: max(LEAST_FOR_ACTIONS, MOST_STRIPS - len(scenario.observations))]
    observations = scenario.observations[: MOST_STRIPS - len(actions)]
    labels: list[str] = []
    for key, names, colour in (("observations", observations, PLAYER), ("actions", actions, RIVAL)):
        values = np.array([getattr(frame, key)[0] for frame in own_frames])
        for name, trace in zip(names, values.T, strict=False):
            heights = _within_strip(trace) - len(labels)
            axes.plot(heights, color=colour, linewidth=0.8, alpha=0.3)
            axes.plot(heights[:steps_shown], color=colour, linewidth=1.2, marker=".", markevery=[-1])
            labels.append(f"{name[:LONGEST_NAME]}\n{_range_of(trace)}")

    axes.hlines(0.5 - np.arange(1, len(labels)), 0, 1, INK, alpha=0.15, transform=axes.get_yaxis_transform(), lw=0.6)
    axes.set_yticks(-np.arange(len(labels)), labels, fontsize=7, linespacing=1)
    axes.tick_params(axis="y", length=0)
    axes.tick_params(axis="x", labelsize=7)
    last_step = max(len(own_frames) - 1, 1)
    axes.set(xlim=(-0.02 * last_step, 1.02 * last_step), ylim=(0.5 - len(labels), 0.5))
    axes.set_xlabel(_caption(scenario, len(labels)), fontsize=7)


def _within_strip(trace: Floats) -> Floats:
    """Scales values to fill a strip around 0. On one common scale, the largest would flatten all the others."""
    span = np.ptp(trace)
    if span <= FLAT * np.abs(trace).max():
        return np.zeros(len(trace))
    return np.asarray(STRIP_HEIGHT * ((trace - trace.min()) / span - 0.5))


def _range_of(trace: Floats) -> str:
    low, high = f"{trace.min():z.4g}", f"{trace.max():z.4g}"
    return low if low == high else f"{low} to {high}"


def _caption(scenario: Scenario, strips: int) -> str:
    lines = ["step\nobservations in blue, actions in red"]
    if scenario.agents > 1:
        lines.append(f"one of {scenario.agents} agents")
    total = len(scenario.observations) + len(scenario.actions)
    if strips < total:
        lines.append(f"{total - strips:,} more are not shown")
    return "\n".join(lines)
