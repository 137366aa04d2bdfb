"""Run folders in use: the loop, recording, stopping and resuming."""
