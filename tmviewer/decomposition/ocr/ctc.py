"""Decode the recogniser's output (connectionist temporal classification) into readings."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tmviewer.decomposition.ocr.text_lines import Reading
from tmviewer.runtime.arrays import FloatArray

BLANK = 0
# The signs that wordings contain. Any other that is recognised is a stylised letter: ∧ for A.
WORDING_SIGNS = frozenset(" &+-.,:'’!?@/%€$£®™©·()")
LETTER_SIZED_SIGNS = frozenset("&+!?@/%€$£®™©()[]#")
# A second choice for a character yields a reading if it has at least this probability.
MIN_RUNNER_UP_PROBABILITY = 0.1
MAX_RUNNER_UPS = 2
# The confidence of a reading in Latin letters alone, relative to the reading with digits or others.
LATIN_CONFIDENCE_FACTOR = 0.85


class CtcDecoder:
    """Decodes frames over `characters`, whose first entry is the blank."""

    def __init__(self, characters: Sequence[str]) -> None:
        self.characters = characters
        self._is_allowed = np.array([c.isalnum() or c in WORDING_SIGNS for c in characters])
        scripts = np.array([_get_script(character) for character in characters])
        self._is_latin = scripts == "LATIN"
        self._is_foreign_letter = ~np.isin(scripts, ["", "LATIN", "CJK"])
        self._latin_classes = np.flatnonzero(self._is_latin)

    def decode_readings(self, frames: NDArray[np.float32]) -> list[Reading]:
        """Return the best path through `frames`, (frame, class), and then its close variants."""
        peaks, classes = _find_peaks(frames)
        peak_frames = frames[peaks]
        best_latin = self._latin_classes[peak_frames[:, self._latin_classes].argmax(axis=1)]
        probabilities = peak_frames.max(axis=1)
        is_alphanumeric = np.array([self.characters[each].isalnum() for each in classes], bool)
        if not is_alphanumeric.any():
            return []
        # The least certain character counts extra, since one error changes the word.
        letter_probabilities = probabilities[is_alphanumeric]
        confidence = float(0.85 * letter_probabilities.mean() + 0.15 * letter_probabilities.min())
        latin_count = np.count_nonzero(self._is_latin[classes])
        if latin_count > 1:
            classes = np.where(self._is_allowed[classes], classes, best_latin)
        variants = [(classes, confidence)]
        if latin_count > 1 and 2 * latin_count >= is_alphanumeric.sum():
            is_doubtful = is_alphanumeric & ~self._is_latin[classes]
            is_doubtful &= (probabilities < 0.98) | (is_doubtful.sum() == 1)
            # A stylised letter, such as an A without its bar, resembles one of another script.
            is_foreign = is_doubtful & self._is_foreign_letter[classes]
            if 0 < 3 * is_foreign.sum() < latin_count:
                variants.insert(0, (np.where(is_foreign, best_latin, classes), confidence))
            latin = np.where(is_doubtful, best_latin, classes)
            variants.append((latin, LATIN_CONFIDENCE_FACTOR * confidence))
        for position in np.argsort(probabilities)[:MAX_RUNNER_UPS]:
            runner_up, probability = self._find_runner_up(peak_frames[position], classes[position])
            if probability >= MIN_RUNNER_UP_PROBABILITY:
                variant = classes.copy()
                variant[position] = runner_up
                variants.append(
                    (variant, confidence * (probability / probabilities[position]) ** 0.25)
                )
        return [Reading(self._join_classes(each), float(value)) for each, value in variants]

    def locate_characters(self, frames: NDArray[np.float32]) -> FloatArray:
        """Return the position of each letter-sized character, as a fraction of the width."""
        peaks, classes = _find_peaks(frames)
        characters = [self.characters[each] for each in classes]
        is_other = np.array([each.isalpha() for each in characters], bool)
        is_other &= ~self._is_latin[classes]
        is_selected = np.array([c.isalnum() or c in LETTER_SIZED_SIGNS for c in characters], bool)
        # One character of another script beside a Latin word is usually a device.
        if is_other.sum() == 1 and self._is_latin[classes].sum() > 2:
            is_selected &= ~is_other
        return np.asarray((peaks[is_selected] + 0.5) / len(frames))

    def _find_runner_up(self, frame: NDArray[np.float32], best_class: int) -> tuple[int, float]:
        """Return the likeliest letter or digit that is not `best_class` in any case."""
        best = self.characters[best_class].casefold()
        likely_classes = np.flatnonzero(frame >= MIN_RUNNER_UP_PROBABILITY).tolist()
        candidates = (
            (each, float(frame[each]))
            for each in likely_classes
            if self.characters[each].isalnum() and self.characters[each].casefold() != best
        )
        return max(candidates, key=lambda candidate: candidate[1], default=(BLANK, 0.0))

    def _join_classes(self, classes: NDArray[np.intp]) -> str:
        text = "".join(self.characters[each] for each in classes if self._is_allowed[each])
        words = text.split()
        is_letter_spaced = len(words) > 2 and all(len(word) == 1 for word in words)
        return ("" if is_letter_spaced else " ").join(words)


def _find_peaks(frames: NDArray[np.float32]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the most probable frame and the class of each character on the best path."""
    path = frames.argmax(axis=1)
    runs = np.split(np.arange(len(path)), np.flatnonzero(np.diff(path)) + 1)
    peaks = [run[frames[run, path[run]].argmax()] for run in runs if path[run[0]] != BLANK]
    return np.array(peaks, np.intp), path[peaks]


def _get_script(character: str) -> str:
    """Return the first word of a letter's Unicode name, or "" for anything else."""
    is_letter = len(character) == 1 and character.isalpha()
    return unicodedata.name(character, "").partition(" ")[0] if is_letter else ""
