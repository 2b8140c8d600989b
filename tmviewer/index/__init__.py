"""The catalogue, the indexer and the feature store."""
