"""Keep work attached to images that are moved or re-saved with identical pixels."""
