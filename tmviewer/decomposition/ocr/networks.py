"""PP-OCR's two networks, run with OpenCV: DBNet for detection, and a CTC recogniser."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import yaml
from numpy.typing import NDArray

from tmviewer.decomposition.ocr.ctc import CtcDecoder
from tmviewer.decomposition.ocr.text_lines import Reading
from tmviewer.runtime.arrays import FloatArray, Pixels
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.onnx_network import OnnxNetwork

# The sides of the detector's input are multiples of this.
DETECTOR_STRIDE_PX = 32
STRIP_HEIGHT_PX = 48
# The recogniser outputs one frame for this many columns.
FRAME_WIDTH_PX = 8
MIN_FRAME_COUNT, MAX_FRAME_COUNT = 4, 64


@dataclass(frozen=True, eq=False)
class OcrNetworks:
    detector: OnnxNetwork
    recogniser: OnnxNetwork
    decoder: CtcDecoder

    def predict_text_map(self, pixels: Pixels) -> NDArray[np.float32]:
        """Return the probability that each of the RGB `pixels` is in the kernel of a line."""
        return np.asarray(run_network(self.detector, pixels)[0], np.float32)

    def recognise_strip(self, strip: Pixels, stretch: float) -> tuple[list[Reading], FloatArray]:
        """Read the one line in the RGB `strip`, with its aspect ratio multiplied by `stretch`.

        Return its readings, and its characters' positions as fractions of the strip's width.
        """
        width = stretch * STRIP_HEIGHT_PX * strip.shape[1] / strip.shape[0]
        frame_count = min(max(round(width / FRAME_WIDTH_PX), MIN_FRAME_COUNT), MAX_FRAME_COUNT)
        resized = cv2.resize(
            strip,
            (frame_count * FRAME_WIDTH_PX, STRIP_HEIGHT_PX),
            interpolation=cv2.INTER_AREA if len(strip) > STRIP_HEIGHT_PX else cv2.INTER_LINEAR,
        )
        frames = run_network(self.recogniser, np.asarray(resized, np.uint8))
        return self.decoder.decode_readings(frames), self.decoder.locate_characters(frames)


def load_networks(detector_path: Path, recogniser_path: Path, config_path: Path) -> OcrNetworks:
    """Load and test the model. Raise `UserError` if a file is unreadable or of another model."""
    blank = np.zeros((2 * DETECTOR_STRIDE_PX, DETECTOR_STRIDE_PX, 3), np.uint8)
    with _translate_load_errors(config_path):
        config = yaml.load(config_path.read_bytes(), yaml.CSafeLoader)
        characters = ["", *map(str, config["PostProcess"]["character_dict"]), " "]
    with _translate_load_errors(detector_path):
        detector = OnnxNetwork(detector_path)
        if run_network(detector, blank).shape != (1, *blank.shape[:2]):
            raise ValueError("not a text detector")
    with _translate_load_errors(recogniser_path):
        recogniser = OnnxNetwork(recogniser_path)
        output_shape = run_network(recogniser, blank[:STRIP_HEIGHT_PX]).shape
    with _translate_load_errors(config_path if len(output_shape) == 2 else recogniser_path):
        if output_shape[1:] != (len(characters),):
            raise ValueError("the recogniser has other characters")
    return OcrNetworks(detector, recogniser, CtcDecoder(characters))


def run_network(network: OnnxNetwork, pixels: Pixels) -> NDArray[np.float32]:
    """Return the output of `network` for the RGB `pixels`."""
    blob = cv2.dnn.blobFromImage(pixels, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)
    # The empty name selects the only input, whatever an export calls it.
    return np.asarray(network.compute_output(**{"": np.asarray(blob, np.float32)})[0], np.float32)


@contextmanager
def _translate_load_errors(path: Path) -> Iterator[None]:
    log_level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        yield
    except (OSError, cv2.error, yaml.YAMLError, LookupError, TypeError, ValueError) as error:
        raise UserError(
            f"The OCR model cannot be loaded: {path} is damaged or belongs to another model."
        ) from error
    finally:
        cv2.utils.logging.setLogLevel(log_level)
