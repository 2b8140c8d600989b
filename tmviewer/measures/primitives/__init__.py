"""The primitives measure: matching of the figures of two marks."""
