import os
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageGrab, ImageSequence

import neuroevo
from tests.support import COMMAND, ROOT, command, program, small, wait_for


def labels_of(*runs, **options):
    """matplotlib's SVG keeps each piece of text in a comment."""
    return neuroevo.plot(runs, out="plot.svg", **options).read_text()


def test_a_plot_has_a_panel_per_scenario_and_strips_on_request(finished):
    plain, full = labels_of(finished.folder), labels_of(finished.folder, species=True, size=True)
    for label in ("pong", "intercept", "best", "mean", "± 1 s.d.", "champion, on validation", "follow"):
        assert f"<!-- {label} -->" in plain
    assert "species" in full
    assert "species" not in plain
    assert neuroevo.plot(finished.folder, out="a.PDF").read_bytes().startswith(b"%PDF")
    with pytest.raises(neuroevo.InputError, match=r"ends in .png, .svg, .pdf"):
        neuroevo.plot(finished.folder, out="plot.txt")


def test_seeds_become_a_mean_and_other_runs_are_overlaid_by_name(finished, caplog):
    neuroevo.run(small(), seed=2, out="second")
    neuroevo.run(small(), out="_$x^{$", settings={"scenarios.intercept.params.max_wind": 1})
    labels = labels_of(finished.folder, "second", "_$x^{$")
    assert "max_wind=12.0 (2 seeds)" in labels
    assert "mean ± 95% interval" in labels
    assert "<!-- max_wind=1.0 -->" in labels
    shutil.copytree("_$x^{$", "copy")
    assert "<!-- _$x^{$ -->" in labels_of("_$x^{$", "copy")
    assert "play intercept with different" in caplog.text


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


def test_play_says_when_there_is_no_display():
    result = command("play", "pong", env={key: value for key, value in os.environ.items() if "DISPLAY" not in key})
    assert (result.returncode, "needs a display" in result.stderr) == (2, True)


def test_the_mouse_plays_in_a_real_window():
    pytest.importorskip("tkinter")
    xdotool = program("xdotool")
    server = subprocess.Popen(
        [program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x520x24"],
        stdout=subprocess.PIPE,
        text=True,
    )
    display = f":{server.stdout.readline().strip()}"
    environment = os.environ | {"DISPLAY": display}
    window = subprocess.Popen(
        [*COMMAND, "play", "herding", "--champion", "scripted:behind", "--set", "inputs=article"],
        env=environment,
        stdout=subprocess.PIPE,
        text=True,
    )

    def dog_is_in_far_corner():
        red, _, blue = np.array(ImageGrab.grab((280, 300, 400, 430), xdisplay=display).convert("RGB"), int).T
        return (blue - red > 100).any()

    try:
        subprocess.run(
            [xdotool, "search", "--sync", "--onlyvisible", "--name", "neuroevo play"],
            env=environment,
            check=True,
            timeout=120,
        )
        assert not dog_is_in_far_corner()

        def chase():
            subprocess.run(
                [xdotool, "mousemove", "370", "390", "click", "1", "sleep", "0.5"], env=environment, check=True
            )
            return dog_is_in_far_corner()

        wait_for(chase, seconds=90)
        subprocess.run([xdotool, "key", "q"], env=environment, check=True)
        assert [line.partition(": ")[0] for line in window.communicate(timeout=60)[0].splitlines()] == [
            "you",
            "scripted:collect",
            "champion",
        ]
    finally:
        window.kill()
        server.terminate()
