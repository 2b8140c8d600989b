"""Apply a manual correction to the text that was recognised in a mark."""

from collections.abc import Sequence

import cv2
import numpy as np
from msgspec.structs import replace

from tmviewer.decomposition.model import Decomposition, Figure, Role
from tmviewer.decomposition.ocr.text_lines import Reading, TextLine, to_corners

# The height of a recognised line, margins included, relative to the height of its letters.
LINE_HEIGHT_RATIO = 1.3


def find_figure_lines(lines: Sequence[TextLine], figure: Figure) -> list[TextLine]:
    """Return the `lines` that contain the centre of some shape of `figure`."""
    centres = [shape.centre.tolist() for shape in figure.shapes]
    return [
        line
        for line in lines
        if any(
            cv2.pointPolygonTest(np.array(line.corners, np.float32), centre, False) >= 0
            for centre in centres
        )
    ]


def apply_correction(lines: Sequence[TextLine], correction: Decomposition) -> tuple[TextLine, ...]:
    """Return `lines` without those whose figures were deleted, and with the transcriptions."""
    outlines = [figure.points for figure in correction.figures if figure.role is not Role.FRAME]
    points = np.concatenate(outlines) if outlines else np.empty((0, 2))
    remaining_lines = [
        line
        for line in lines
        if ((points >= np.min(line.corners, 0)) & (points <= np.max(line.corners, 0))).all(1).any()
    ]
    return _apply_transcriptions(remaining_lines, correction)


def _apply_transcriptions(
    lines: Sequence[TextLine], decomposition: Decomposition
) -> tuple[TextLine, ...]:
    """Return `lines` with those of each figure that has a `text` replaced by that text."""
    transcribed = [figure for figure in decomposition.figures if figure.text is not None]
    replaced = {line for figure in transcribed for line in find_figure_lines(lines, figure)}
    # Prominences are relative, so convert them to pixels, in which new lines can be measured.
    tallest = max((line.height for line in lines if line.prominence == 1), default=1.0)
    sized_lines = [
        replace(line, prominence=line.prominence * tallest)
        for line in lines
        if line not in replaced
    ]
    sized_lines += [_create_line(figure) for figure in transcribed if figure.text]
    largest = max((line.prominence for line in sized_lines), default=1.0)
    return tuple(
        replace(line, prominence=line.prominence / largest)
        for line in sorted(sized_lines, key=lambda line: line.corners[0][1])
    )


def _create_line(figure: Figure) -> TextLine:
    """Return the line of `figure.text`, with its height in pixels as its prominence."""
    (left, top), (right, bottom) = figure.points.min(axis=0), figure.points.max(axis=0)
    corners = to_corners(np.array([[left, top], [right, top], [right, bottom], [left, bottom]]))
    letter_height = max(float(np.ptp(shape.points, axis=0)[1]) for shape in figure.shapes)
    height = LINE_HEIGHT_RATIO * max(letter_height, 1.0)
    return TextLine((Reading(figure.text or "", 1.0),), corners, height)
