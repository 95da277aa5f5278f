"""Timings beside the peers. Run one from the repository with `python -m benchmarks.NAME`."""
