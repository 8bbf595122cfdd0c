"""Changes an index, so that no request that was given up on can undo a later change."""
