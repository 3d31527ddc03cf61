"""Reads a scanned page with RapidOCR, whose models come in its package."""

from collections.abc import Iterator
from functools import cache
from statistics import median

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray
from rapidocr import RapidOCR

from kg_builder.reading.layout import Run

# The engine shrinks larger images, which would blur the small print of a long package insert.
_STRIP = 1600
_OVERLAP = 100
_WIDTH = 1600


@cache
def _engine() -> RapidOCR:
    return RapidOCR(params={"Global.use_cls": False})


def recognise(page: pdfium.PdfPage) -> list[Run]:
    width, height = page.get_size()
    scale = min(_WIDTH / width, 10 * _STRIP / height)
    image = page.render(scale=scale).to_numpy()[:, :, :3]
    boxes = [box for top in range(0, len(image), _STRIP) for box in _strip(image, top)]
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
    result = _engine()(np.ascontiguousarray(image[start : top + _STRIP + _OVERLAP]))
    for corners, text in zip(result.boxes if result.txts else (), result.txts or (), strict=True):
        (left, upper), (right, lower) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        if top <= start + (upper + lower) / 2 < top + _STRIP:
            yield text, left, right, start + upper, start + lower
