"""Classification of ink regions as text or device."""
