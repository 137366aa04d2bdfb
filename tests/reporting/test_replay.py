import numpy as np
import pytest
from PIL import Image, ImageSequence

import neuroevo
from tests.support import ROOT, program


@pytest.mark.parametrize("name", ["pong", "intercept", "gunner", "herding", "patrol"])
def test_each_shipped_champion_beats_idle_and_is_drawn_beside_it(name):
    champion, (info,) = ROOT / "populations" / f"{name}.json", neuroevo.list_scenarios(name)
    ours, idle = (
        neuroevo.evaluate(one, scenario=name, episodes=32).metrics[info.metrics[0]].mean
        for one in (champion, "scripted:idle")
    )
    assert (ours - idle) * (1 if info.higher_is_better else -1) > 0.5
    picture = np.array(
        Image.open(neuroevo.replay([champion, "scripted:idle"], out="paths.png", network=True)).convert("L")
    )
    (left, right), (network, nothing) = (np.array_split(half, 2, axis=1) for half in np.array_split(picture, 2))
    assert min(left.std(), right.std(), network.std()) > 10
    assert nothing[50:, 20:].std() == 0


@pytest.mark.parametrize("scenario", ["cartpole", "xor", "gym:CartPole-v1"])
def test_a_gif_moves_with_or_without_a_drawing(scenario):
    frames = ImageSequence.all_frames(Image.open(neuroevo.replay("scripted:idle", scenario=scenario, out="a.gif")))
    assert len({frame.convert("L").tobytes() for frame in frames}) > 1


def test_the_networks_activations_are_live():
    gif = Image.open(neuroevo.replay(ROOT / "populations/gunner.json", out="a.gif", network=True, params={"shots": 4}))
    lower_halves = {
        np.array(frame.convert("RGB"))[gif.height * 6 // 10 :].round(-2).tobytes()
        for frame in ImageSequence.Iterator(gif)
    }
    assert len(lower_halves) > 2


def test_an_mp4_needs_ffmpeg(monkeypatch):
    program("ffmpeg")
    assert b"ftyp" in neuroevo.replay("scripted:idle", scenario="cartpole", out="a.mp4").read_bytes()[:16]
    monkeypatch.setenv("PATH", "")
    with pytest.raises(neuroevo.InputError, match="needs ffmpeg"):
        neuroevo.replay("scripted:idle", scenario="cartpole", out="a.mp4")
