"""Runs a whole installation under faults, then checks the promise. Begin at `trial.py`."""
