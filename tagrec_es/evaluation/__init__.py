"""Measures methods on held-back posts. docs/evaluation.md defines the protocols and the metrics."""
