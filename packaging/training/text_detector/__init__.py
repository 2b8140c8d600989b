"""Training of the network that classifies regions as text."""
