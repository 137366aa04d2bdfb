"""Run folders, checkpoints and saved controllers."""
