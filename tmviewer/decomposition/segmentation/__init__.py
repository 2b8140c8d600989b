"""Segmentation of ink regions into shapes, including overlapping primitives."""
