"""One run: its config, the loop, evaluators, the champion and resuming."""
