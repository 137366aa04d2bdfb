"""Learn Pong with no opponent but oneself, and then meet a script."""

import neuroevo

run = neuroevo.run("pong-duel", settings={"budget": 20_000})
result = neuroevo.evaluate(run.champions["pong-duel"], opponent="scripted:idle", episodes=100)
print(f"{result.metrics['score'].mean:.1f} points ahead of a paddle that stands still.")
