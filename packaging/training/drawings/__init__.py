"""The drawings that the shape encoder and the subject classifier are trained on."""
