"""Benchmarks, and the commands that rebuild the shipped rankers. docs/benchmarks.md says how to run them."""
