import sys
from importlib.util import find_spec

import pypdfium2 as pdfium
import pytest

from kg_builder.documents import Columns
from kg_builder.errors import UnreadableError
from kg_builder.reading import limits
from kg_builder.reading import pdf as reader
from tests.kg_builder.reading.samples import column, error, parts, pdf, read, sketch, text_at

FIRST = (
    "肺炎常由细菌或病毒引起，患者有发热、咳嗽和胸痛，老年人可以只有食欲下"
    "降，重症患者需要住院并且尽早使用抗菌药物，多数在两周以内好转。"
)
SECOND = (
    "流感起病很急，患者有高热、头痛和肌肉酸痛，儿童还可以出现呕吐，发病两"
    "天以内服用抗病毒药物可以缩短病程，接种疫苗能够预防。"
)
PICTURE = "q 595 0 0 842 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID ff> EI Q\n"


def test_columns_are_read_in_order_whatever_the_order_of_drawing() -> None:
    page = (
        column(270, 120, f"{FIRST[60:]}\n二、流感\n{SECOND}", 20)
        + column(50, 120, f"一、肺炎\n{FIRST[:60]}", 20)
        + text_at(170, 80, "呼吸道感染诊疗要点", 20)
    )
    assert read("a.pdf", pdf(page)) == [
        "# 呼吸道感染诊疗要点",
        "## 一、肺炎",
        FIRST,
        "## 二、流感",
        SECOND,
    ]


def test_a_sentence_crosses_a_page_past_its_footnote_and_margins() -> None:
    def page(number: int, body: str) -> str:
        return (
            text_at(50, 30, "内科通讯") + column(50, 100, body, 20) + text_at(150, 800, str(number))
        )

    note = text_at(50, 760, "本文经过伦理审查。", 7)
    watermark = text_at(60, 300, "内部资料请勿外传", 30, ".7 .7 -.7 .7")
    part = parts(
        "a.pdf", pdf(page(1, FIRST[:60]) + note + watermark, page(2, f"{FIRST[60:]}\n{SECOND}"))
    )[""]
    assert part.document
    assert {block.text: block.page for block in part.document.blocks} == {
        FIRST: 1, "本文经过伦理审查。": 1, SECOND: 2,
    }  # fmt: skip


def test_tables_and_citation_marks() -> None:
    page = text_at(50, 100, "常用药物如下") + text_at(110, 96, "12", 6) + text_at(122, 100, "。")
    for y, (left, right) in zip((130, 146), [("疾病", "药物"), ("肺炎", "青霉素")], strict=True):
        page += text_at(50, y, left) + text_at(200, y, right)
    assert read("a.pdf", pdf(page)) == ["常用药物如下。", "0| 疾病 | 药物", "1| 肺炎 | 青霉素"]


def test_an_encrypted_file_says_so() -> None:
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'1' * 64}> /U <{'2' * 64}> >>"
    assert "encrypted" in error("a.pdf", pdf(column(50, 100, FIRST, 20), trailer=lock))


def test_too_many_pages_are_refused() -> None:
    assert "pages; split it" in error("a.pdf", pdf(*[""] * (limits.PAGES + 1)))


@pytest.fixture
def without_ocr(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "rapidocr", None)


@pytest.mark.usefixtures("without_ocr")
@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (PICTURE, "scanned"),
        (column(50, 100, "".join(map(chr, range(0xE100, 0xE140))), 20), "garbled"),
        (column(50, 100, "".join(map(chr, range(0x9A40, 0x9A80))), 20), "garbled"),
        (PICTURE + column(50, 100, FIRST.replace("，", "亠刂"), 20), "garbled"),
    ],
    ids=["picture", "private codes", "wrong characters", "poor recognition"],
)
def test_without_ocr_an_unreadable_page_names_the_extra(page: str, cause: str) -> None:
    with pytest.raises(UnreadableError, match=f"{cause}.*ocr extra"):
        list(reader.read(pdf(page), Columns()))


@pytest.mark.usefixtures("without_ocr")
def test_a_scanned_cover_is_reported_and_the_book_read() -> None:
    pages = [column(50, 100 + 30 * at, FIRST, 20) for at in range(10)]
    book, cover = filter(None, reader.read(pdf(PICTURE, *pages), Columns()))
    assert sketch(book) == [FIRST] * 10
    assert "on page 1;" in str(cover.error)


def test_a_scan_with_a_sound_text_layer_is_read_as_it_is() -> None:
    assert read("a.pdf", pdf(PICTURE + column(50, 100, FIRST, 20))) == [FIRST]


@pytest.mark.skipif(not find_spec("rapidocr"), reason="needs the ocr extra")
def test_a_scan_is_recognised() -> None:
    # In Latin letters, since PDFium brings a font for those and none for Chinese.
    printed = pdfium.PdfDocument(pdf("BT /Latin 20 Tf 60 800 Td (Aspirin 100 mg daily) Tj ET"))
    pixels = printed[0].render(grayscale=True, crop=(0, 742, 0, 0)).to_numpy()
    height, width = pixels.shape[:2]
    scan = PICTURE.replace("/W 1 /H 1", f"/W {width} /H {height}")
    scan = scan.replace("ff>", f"{pixels.tobytes().hex()}>").replace("842", "100", 1)
    assert read("a.pdf", pdf(scan).replace(b"595 842]", b"595 100]")) == ["Aspirin 100 mg daily"]


def test_a_short_line_is_a_heading_between_paragraphs_and_a_row_between_rows() -> None:
    page = column(50, 100, f"{FIRST}\n流行性感冒\n{SECOND}", 20) + text_at(50, 316, "胃肠反应")
    for y, (left, right) in {300: ("反应", "人数"), 332: ("恶心", "5(4)")}.items():
        page += text_at(50, y, left) + text_at(200, y, right)
    assert read("a.pdf", pdf(page)) == [
        FIRST, "# 流行性感冒", SECOND, "0| 反应 | 人数", "1| 胃肠反应", "1| 恶心 | 5(4)",
    ]  # fmt: skip
