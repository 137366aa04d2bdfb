"""The examples that embed a champion. Without one that plays, a paddle returns a ball or two."""

import re
import shutil
import subprocess
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import neuroevo
from tests.support import ROOT, program

CHAMPION = ROOT / "populations/pong.json"


def score_in(text):
    found = re.fullmatch(r"(\d+) returns, (\d+) points won and (\d+) lost", text.strip())
    return tuple(map(int, found.groups()))


def test_the_champion_wins_in_a_c_program():
    neuroevo.export(CHAMPION, out="champion.h")
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-I."]
    subprocess.run([program("gcc"), *flags, ROOT / "examples/pong.c", "-lm", "-o", "pong"], check=True)
    returns, won, lost = score_in(subprocess.check_output(["./pong"], text=True))
    assert returns > 70
    assert won > lost


def test_the_champion_plays_in_a_web_page(browser_page, tmp_path):
    neuroevo.export(CHAMPION, out="champion.js")
    shutil.copy(ROOT / "examples/pong.html", ".")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        # The test turns the page's clock itself, so that the game takes no time.
        browser_page.add_init_script("window.setInterval = (tick) => (window.tick = tick)")
        browser_page.goto(f"http://127.0.0.1:{server.server_port}/pong.html")
        server.shutdown()
    browser_page.evaluate("for (let frame = 0; frame < 1500; frame++) tick()")
    returns, won, lost = score_in(browser_page.inner_text("#score"))
    assert returns >= 8
    assert won >= lost
