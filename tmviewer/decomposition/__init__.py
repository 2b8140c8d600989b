"""Perceptual decomposition of a mark into figures, and edits to a decomposition."""
