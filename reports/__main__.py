"""Makes every report again, or those that are named: python -m reports [NAME...]"""

import sys
from importlib import import_module

REPORTS = (
    "search",
    "policy_gradient",
    "ten_minutes",
    "results",
    "slime_hour",
    "referee",
    "published",
    "pictures",
    "many_tasks",
    "intercept",
    "herding",
    "gunner",
    "pong",
    "patrol",
)

if __name__ == "__main__":
    for name in sys.argv[1:] or REPORTS:
        print(f"Making {name}", flush=True)
        import_module(f"reports.scripts.{name}").make()
