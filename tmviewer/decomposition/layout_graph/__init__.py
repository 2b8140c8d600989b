"""The layout graph of a mark: edges, edge patterns and topological relations."""
