import pytest

from graph.model import Evidence
from web.marking import outside, pieces

TEXT = "痛风\n𠮷医生见痛风石。"


def evidence(subject, object_):
    mentions = (value for a, b in (subject, object_) for value in (TEXT[a:b], a, b))
    return Evidence(TEXT[3:], "", "affirmed", "", "", 1.0, "id", "title", None, 3, *mentions)


def shown(found):
    return "".join(
        f"[{'+'.join(piece.roles)} {piece.text}]" if piece.roles else piece.text for piece in found
    )


@pytest.mark.parametrize(
    ("subject", "object_", "sentence", "context"),
    [
        ((3, 6), (7, 10), "[subject 𠮷医生]见[object 痛风石]。", ""),
        ((7, 9), (7, 10), "𠮷医生见[subject+object 痛风][object 石]。", ""),
        ((0, 2), (7, 11), "𠮷医生见[object 痛风石。]", "[subject 痛风]"),
        ((7, 9), (1, 4), "[object 𠮷]医生见[subject 痛风]石。", "[object 风\n𠮷]"),
    ],
)
def test_marks(subject, object_, sentence, context):
    assert shown(pieces(evidence(subject, object_))) == sentence
    assert shown(outside(evidence(subject, object_))) == context
