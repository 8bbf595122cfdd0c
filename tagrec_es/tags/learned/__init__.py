"""The default tag method: boosted trees that turn many kinds of evidence into a probability."""
