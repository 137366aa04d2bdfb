"""Learn a column of a CSV file, and predict it for a new row."""

from pathlib import Path

import neuroevo

WINE = Path(__file__).parents[1] / "configs" / "wine.csv"

scenario = {"use": "dataset", "params": {"file": str(WINE), "predict": "cultivar"}}
run = neuroevo.run({"name": "wine", "scenarios": {"wine": scenario}, "algorithm": "neat-cma"})
model = neuroevo.load(run.champions["wine"])
print("The first row is of the", model.predict(WINE)[0], "cultivar.")
print("Its probabilities are", model.predict_proba(WINE)[0].round(2), "for", model.classes)
print(f"{run.scores['wine'][0].metrics['accuracy'].mean:.0%} of the test rows are right.")
