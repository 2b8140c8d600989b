"""The Qt user interface: one package per tab or pane, and the shared widgets."""
