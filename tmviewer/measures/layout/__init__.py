"""The arrangement of a mark's shapes: its graph, spectra and votes (van Leuken et al. 2007)."""
