"""Raise the wind in stages, and pass each generation's figures to a tracker of your own."""

import neuroevo

tracked = []


def track(generation):
    figures = {"validation": generation.validation["intercept"], **generation.statistics["intercept"]}
    tracked.append(figures)  # Or wandb.log(figures, step=generation.number), or mlflow.log_metrics.


neuroevo.run("intercept-stages", settings={"budget": 300_000}, on_generation=track)
print(f"Stage {tracked[-1]['stage']:.0f} was reached.")
