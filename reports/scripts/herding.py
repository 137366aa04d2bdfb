"""Scripted, taught and evolved dogs on the three courses."""

import neuroevo
from neuroevo.reporting.tables import with_interval
from reports.scripts.pages import REPORTS, markdown, pivot, publish, publish_comparison

FOLDER = REPORTS / "study-herding"
COURSES = (1, 2, 3)


def make() -> None:
    comparison = neuroevo.compare("study-herding-network", out=FOLDER)
    publish_comparison("study-herding", "network", comparison)
    rows = [
        [
            result.method,
            *(
                with_interval(
                    neuroevo.evaluate(result.controllers[0], episodes=400, params={"course": course}).metrics["penned"]
                )
                for course in COURSES
            ),
        ]
        for result in comparison.results[1:]
    ]
    publish("study-herding", "network-by-course", markdown(["course", *COURSES], rows))
    publish("study-herding", "courses", pivot(neuroevo.sweep("study-herding", out=FOLDER).rows, "controller", "course"))
