"""The dominant colours of a mark and their positions, compared in the Oklab colour space."""
