"""The trainer, the selector, and the task with its parts."""
