"""The registration measure: alignment of the edges of two marks."""
