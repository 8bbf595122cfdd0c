"""Loads, fits and runs the learned ranking models."""
