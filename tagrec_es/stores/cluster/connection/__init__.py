"""Sends requests to a cluster through either client library, and turns failures into our errors."""
