"""Features that change how a task is played. Each owns its state and its statistics."""
