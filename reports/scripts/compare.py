"""Every method on the five games."""

import neuroevo
from reports.scripts.pages import publish_comparison


def make() -> None:
    publish_comparison("compare", "results", neuroevo.compare("compare"))
