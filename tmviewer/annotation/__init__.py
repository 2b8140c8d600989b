"""The annotation queue, and the exchange of corrections."""
