"""Image decoding, normalisation, colour segmentation and boundary curves."""
