"""The routes of `combined`: their evidence, and the tracks that hold conflicts of their kind."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import logit

from tmviewer.measures.score_model import TEMPERATURE
from tmviewer.search.bands import MIN_STRONG_SCORE

# Strong evidence by any one route must give a strong score, but a common subject is no conflict.
MIN_STRONG_LOGIT = float(TEMPERATURE * logit(MIN_STRONG_SCORE))
MIN_SUBJECT_LOGIT = -8.0


@dataclass(frozen=True)
class RouteSpec:
    measure: str
    group: str
    tracks: tuple[str, ...]
    """The sources of its positive pairs."""
    strong_evidence: dict[str, float]
    """Its evidence, each with the value that a very close match has."""
    modifiers: dict[str, float] = field(default_factory=dict)
    """These weights are set, not fitted."""
    min_logit: float = MIN_STRONG_LOGIT
    """The lower bound of the log odds for `strong_evidence`."""


# Colour orders marks of similar shape, and costs at most 0.025 of the score. Between two marks that
# are nothing but colour, it outweighs the shape of their swatches.
_SWATCHES = {"colour only difference": -15.0}
_COLOUR = {"colour difference": -0.4} | _SWATCHES
# Where the concept model sees no relation, a weak match of shapes or words is mostly chance.
_SHAPE_SHORTFALL, _WORDING_SHORTFALL = {"concept shortfall": -20.0}, {"concept shortfall": -10.0}
_PARTS = {"lesser parts": 0.6, "greater parts": 0.6}

_DEVICE = {"appearance": 0.5, "whole": 0.9}

SCREEN_ROUTES = {
    "device": RouteSpec("appearance", "appearance", ("redrawn", "altered"), _DEVICE),
    "parts": RouteSpec("appearance", "appearance", ("recomposed",), _PARTS),
}
COMBINED_ROUTES = {
    **{
        name: replace(spec, modifiers=_COLOUR | _SHAPE_SHORTFALL)
        for name, spec in SCREEN_ROUTES.items()
    },
    "primitives": RouteSpec(
        "primitives",
        "structure",
        ("recomposed", "altered"),
        {"figures": 1, "figure count": float(np.log(4)), "device share": 1},
        _COLOUR,
    ),
    "registration": RouteSpec(
        "registration",
        "structure",
        ("redrawn", "altered"),
        {"registration": 1, "view rarity": 0.6, "whole views": 1},
        _COLOUR,
    ),
    "layout": RouteSpec("layout", "structure", ("layout",), {"salient layout": 0.7}),
    "wording": RouteSpec("wording", "words", ("opposed",), {"wording odds": 4}, _WORDING_SHORTFALL),
    "concept": RouteSpec("concept", "concept", ("opposed", "redrawn"), {"concept": 0.8}, _SWATCHES),
    "device concept": RouteSpec(
        "concept",
        "concept",
        ("redrawn", "depicted"),
        {"device concept": 0.9, "concept": 0.6},
        _SWATCHES,
    ),
    "concept subject": RouteSpec(
        "concept",
        "concept",
        ("depicted",),
        {"concept subject": 0.8, "concept": 0.6},
        _SWATCHES,
        MIN_SUBJECT_LOGIT,
    ),
    "subject": RouteSpec(
        "subject",
        "appearance",
        ("depicted",),
        {"subject": 0.6, "appearance": 0.1},
        _COLOUR | _SHAPE_SHORTFALL,
        MIN_SUBJECT_LOGIT,
    ),
}
