"""The scripts behind the figures in this folder. Run them with `make reports`."""
