from types import SimpleNamespace

import numpy as np
from matplotlib.figure import Figure

from neuroevo.reporting.traces import draw_traces


def drawn(observations, frames, agents=1):
    axes = Figure().add_subplot()
    draw_traces(axes, SimpleNamespace(observations=observations, actions=["push"], agents=agents), frames, len(frames))
    return axes


def frame(observations, agent=0):
    return SimpleNamespace(observations=np.array([observations], float), actions=np.array([[-0.0]]), _agent=agent)


def test_each_signal_fills_a_named_strip_of_its_own_and_those_left_out_are_counted():
    frames = [frame([1000 * step, 0.001 * step] + [0] * 20) for step in range(5)]
    axes = drawn(["fuel", "angle"] + ["other"] * 20, frames)
    labels = [label.get_text() for label in axes.get_yticklabels()]
    assert [*labels[:2], labels[-1]] == ["fuel\n0 to 4000", "angle\n0 to 0.004", "push\n0"]
    fuel, angle = (line.get_ydata() for line in axes.lines[:4:2])
    assert np.allclose(fuel - 1, angle)
    assert angle.max() < fuel.min()
    assert "13 more are not shown" in axes.get_xlabel()


def test_agents_are_not_mixed():
    frames = [frame([step if agent == 0 else -9], agent) for step in range(5) for agent in range(2)]
    assert drawn(["x"], frames, agents=2).get_yticklabels()[0].get_text() == "x\n0 to 4"
