"""Standard tasks that tie our results to published ones."""
