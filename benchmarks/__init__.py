"""Measurements that the docs quote. `python -m benchmarks --help` lists them."""

SHARED_INPUTS = "BENCHMARK_INPUTS"
"""The variable that names the folder in which a run's benchmarks share their generated inputs."""
SKIPPED = 77
"""The exit status of a benchmark that lacks something, as in Automake."""
