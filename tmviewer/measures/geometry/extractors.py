"""The stored features that the geometric measures share."""

__lazy_modules__ = ["tmviewer.measures.geometry.description", "tmviewer.measures.geometry.records"]

from tmviewer.measures.features import MarkData, MarkExtractor
from tmviewer.measures.geometry.description import Description, describe_mark
from tmviewer.measures.geometry.records import MarkDetails, unpack_details
from tmviewer.measures.geometry.vectors import Exclusion, compute_description_fingerprint
from tmviewer.measures.protocol import SearchContext
from tmviewer.runtime.arrays import IntArray


class VectorsExtractor(MarkExtractor):
    """Stores `Description.vectors`: one row for each view of a mark."""

    name = "view-vectors"

    def get_version(self) -> str:
        return compute_description_fingerprint()

    def extract_record(self, mark: MarkData) -> bytes:
        return get_description(mark).vectors.tobytes()


class DetailsExtractor(MarkExtractor):
    """Stores `Description.details`: the outline samples of a mark's views and figures."""

    name = "view-details"

    def get_version(self) -> str:
        return compute_description_fingerprint()

    def extract_record(self, mark: MarkData) -> bytes:
        return get_description(mark).details


VECTORS = VectorsExtractor()
DETAILS = DetailsExtractor()


class DetailsReader:
    """Gives a scorer the details of the query and of catalogue rows."""

    def __init__(self, context: SearchContext) -> None:
        assert context.image
        self.query = unpack_details([get_description(context.image).details])
        self.ignored = Exclusion(
            Exclusion.WORDS * context.options.ignore_words
            | Exclusion.FRAME * context.options.ignore_frames
        )
        self._features = context.source.load_features(DETAILS)

    def read_rows(self, rows: IntArray) -> MarkDetails:
        return unpack_details(self._features.read_rows(rows))


def get_description(mark: MarkData) -> Description:
    return mark.compute_once(_describe_mark)


def _describe_mark(mark: MarkData) -> Description:
    return describe_mark(mark.ink, mark.decomposition, corrected=mark.is_corrected)
