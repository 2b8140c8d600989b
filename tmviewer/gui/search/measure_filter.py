"""The control that narrows the results to the hits of one measure."""

from collections.abc import Mapping

from PySide6.QtWidgets import QComboBox


class MeasureFilter(QComboBox):
    """Lists each measure that ranked a hit, with its count. Hidden if there is none."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Show the hits of one measure")
        self.setToolTip("Show only the hits to which one measure contributed most")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.hide()

    def get_measure(self) -> str:
        """Return the name of the chosen measure; empty for all of them."""
        return self.currentData() or ""

    def set_counts(self, counts: Mapping[str, int]) -> None:
        """List the measures in `counts`, and choose all, so that no new hit starts out hidden."""
        self.clear()
        self.addItem("Matched by any", "")
        for measure, count in counts.items():
            self.addItem(f"{measure.capitalize()} ({count:,})", measure)
        self.setVisible(bool(counts))
