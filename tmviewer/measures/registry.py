"""The list of measures, which feeds the index, the command line, the window and pooling."""

from tmviewer.measures.appearance.measure import AppearanceMeasure
from tmviewer.measures.colour.measure import ColourMeasure
from tmviewer.measures.concept.measure import ConceptMeasure
from tmviewer.measures.features import Extractor, ModelExtractor
from tmviewer.measures.layout.measure import LayoutMeasure
from tmviewer.measures.primitives.measure import PrimitivesMeasure
from tmviewer.measures.protocol import Measure
from tmviewer.measures.registration.measure import RegistrationMeasure
from tmviewer.measures.subject.measure import SubjectMeasure
from tmviewer.measures.wording.measure import WordingMeasure

# In the order of menus and of the clauses of an explanation.
MEASURES: tuple[Measure, ...] = (
    WordingMeasure(),
    PrimitivesMeasure(),
    RegistrationMeasure(),
    LayoutMeasure(),
    AppearanceMeasure(),
    SubjectMeasure(),
    ColourMeasure(),
    ConceptMeasure(),
)


def list_extractors() -> list[Extractor]:
    """Return the extractors of all measures, each once."""
    return list({each.name: each for measure in MEASURES for each in measure.extractors}.values())


def list_model_extractors() -> list[ModelExtractor]:
    return [each for each in list_extractors() if isinstance(each, ModelExtractor)]
