"""Sentence vectors: the encoder that makes them, and the form in which a store keeps them."""
