import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

import neuroevo
from tests.support import invoke, program, promised, small


def test_a_runs_page_stands_alone_and_its_command_repeats_the_run():
    run = neuroevo.run(small("cartpole", page=True, name="<i>mine"))
    shutil.copy(run.folder / "report.html", "moved.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.goto(Path("moved.html").resolve().as_uri())
        assert page.eval_on_selector_all("img", "all => all.map(one => one.naturalWidth > 200)") == [True] * 3
        page.set_viewport_size({"width": 900, "height": 700})
        shrunk = "all => all.filter(one => one.width < one.naturalWidth).length"
        assert page.eval_on_selector_all(".figures img", shrunk) == 0
        assert page.locator("i").count() == 0
        command = page.locator("pre").first.inner_text().split()
    invoke(*command[1:])
    assert promised(command[-1]) == promised(run.folder)
