"""A mark loaded for editing."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tmviewer.decomposition.edits import transforms
from tmviewer.decomposition.edits.draft import Draft
from tmviewer.decomposition.edits.snapping import Boundaries
from tmviewer.decomposition.model import Detection
from tmviewer.gui.session import Mark
from tmviewer.imaging.picture import Picture
from tmviewer.index.collection import Collection
from tmviewer.runtime.errors import UserError
from tmviewer.search.query import QueryImage
from tmviewer.workspace import corrections
from tmviewer.workspace.versions import Correction


@dataclass(frozen=True, eq=False)
class EditTarget:
    mark: Mark
    query: QueryImage
    detection: Detection
    boundaries: Boundaries
    inherited: tuple[Correction, ...]
    """Corrections of the images previously stored at this file's path."""

    @property
    def picture(self) -> Picture:
        return self.query.ink.picture


def load_edit_target(collection: Collection, mark: Mark) -> EditTarget:
    """Load and analyse `mark`. Call in a worker thread."""
    query = mark.load_query(collection, corrected=False)
    picture = query.ink.picture
    replaced = corrections.find_replaced_corrections(collection.work, mark.name, mark.sha256)
    inherited = tuple(_rescale_correction(collection, *item, picture) for item in replaced.items())
    return EditTarget(mark, query, query.whole_mark.detection, Boundaries(query.ink), inherited)


def _rescale_correction(
    collection: Collection, sha256: str, correction: Correction, picture: Picture
) -> Correction:
    """Scale `correction` from the image `sha256` to the size of `picture`, if the old size is
    known.
    """
    try:
        scale_factors = np.divide(picture.size, collection.load_picture(sha256).size)
    except UserError:
        return correction
    # The aspect ratio differs: not a rescan.
    if not math.isclose(*scale_factors, rel_tol=0.02):
        return correction
    draft = Draft(correction.decomposition).with_all_selected()
    scaled = transforms.transform_selection(draft, np.eye(2, 3) * scale_factors.mean())
    return replace(correction, decomposition=scaled.decomposition)
