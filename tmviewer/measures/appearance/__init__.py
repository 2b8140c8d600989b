"""The appearance measure: histograms and a learned encoding of edges."""
