"""Reads a scanned page with RapidOCR, whose models come in its package."""

from collections.abc import Generator, Iterator
from functools import cache
from statistics import median
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray
from rapidocr import RapidOCR

from kg_builder.reading.layout import Run

# The engine shrinks larger images, which would blur the small print of a long package insert.
_STRIP = 1200
_OVERLAP = 100
_WIDTH = 1600


@cache
def _engine() -> RapidOCR:
    return RapidOCR(
        params={"Global.use_cls": False, "EngineConfig.onnxruntime.intra_op_num_threads": 2}
    )


def recognise(page: pdfium.PdfPage) -> Generator[None, None, list[Run]]:
    """Returns the page's text, and yields after each strip to show that it is not stuck."""
    width, height = page.get_size()
    scale = min(_WIDTH / width, 10 * _STRIP / height)
    image = page.render(scale=scale).to_numpy()[:, :, :3]
    boxes: list[tuple[str, float, float, float, float]] = []
    for top in range(0, len(image), _STRIP):
        boxes += _strip(image, top)
        yield
    usual = median([bottom - top for _, _, _, top, bottom in boxes] or [1])
    return [
        # A box's height varies with its letters, so only a marked difference is another size.
        Run(
            text,
            left / scale,
            right / scale,
            (top + bottom) / 2 / scale,
            0.8 * (bottom - top if bottom - top > 1.5 * usual else usual) / scale,
        )
        for text, left, right, top, bottom in boxes
    ]


def _strip(image: NDArray[np.uint8], top: int) -> Iterator[tuple[str, float, float, float, float]]:
    start = max(top - _OVERLAP, 0)
    result: Any = _engine()(np.ascontiguousarray(image[start : top + _STRIP + _OVERLAP]))
    for corners, text in zip(result.boxes if result.txts else (), result.txts or (), strict=True):
        (left, upper), (right, lower) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        if top <= start + (upper + lower) / 2 < top + _STRIP:
            yield text, left, right, start + upper, start + lower
