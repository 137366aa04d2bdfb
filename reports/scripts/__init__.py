"""One module per report. Each has a `make` that rewrites its tables and figures."""
