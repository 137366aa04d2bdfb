"""Solve a deceptive maze by rewarding robots that end where none has before."""

import neuroevo

config = {"scenarios": ["maze"], "algorithm": {"use": "novelty", "behaviour": ["x", "y"]}}
run = neuroevo.run(config | {"name": "novelty", "budget": 250_000, "target": {"solved": 1}})
print(f"{run.scores['maze'][0].metrics['distance'].mean:.1f} from the goal, after {run.generations} generations.")
