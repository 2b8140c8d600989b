"""Recover enclosing primitives from partial boundary evidence."""
