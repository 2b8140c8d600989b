"""Download, verification and loading of pretrained models."""
