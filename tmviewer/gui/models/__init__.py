"""Setting up the pretrained models in the window."""
