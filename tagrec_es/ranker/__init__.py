"""Learned ranking models: loading, predicting and fitting."""
