"""The schema of a config, its sources and its checks. It builds what the `search` package runs."""
