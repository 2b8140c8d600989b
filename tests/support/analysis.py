"""Analysing an image without a collection."""

from functools import partial

from tmviewer.imaging.loading import read_picture
from tmviewer.measures.features import MarkData


def analyse_image(data):
    mark = MarkData(partial(read_picture, data))
    assert mark.detection
    return mark
