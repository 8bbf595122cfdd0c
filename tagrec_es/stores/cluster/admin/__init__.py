"""Creates, finds, rebuilds and inspects a namespace's index."""
