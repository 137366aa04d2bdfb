import os
import subprocess

import numpy as np
import pytest
from PIL import ImageGrab

from tests.support import COMMAND, command, program, wait_for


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
