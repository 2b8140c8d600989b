"""Reading a collection's stored features."""

import numpy as np

from tmviewer.index.feature_source import CatalogueFeatures


def read_records(collection, extractor):
    """Return the record of `extractor` for each image of the catalogue."""
    catalogue = collection.get_catalogue()
    features = CatalogueFeatures(collection, catalogue).load_features(extractor)
    return features.read_rows(np.flatnonzero(catalogue.has_image))
