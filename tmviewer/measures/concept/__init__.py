"""The `concept` measure, which uses the pretrained SigLIP model."""
