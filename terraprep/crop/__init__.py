"""Cutting imagery into a dataset: the run, its workers' one loop, and its summary."""
