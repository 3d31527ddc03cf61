import gzip
import io
import json
import subprocess
import sys

import docx
import opencc
import pytest

from kg_builder.documents import Block, Document
from kg_builder.errors import UnreadableError
from kg_builder.pipeline import Pipeline
from kg_builder.reading import limits, require_language
from kg_builder.settings import load_settings
from tests.kg_builder.reading.samples import column, error, parts, pdf, read, workbook, zipped

PROSE = "偏头痛是一种反复发作的头痛，多见于青年女性，劳累和睡眠不足都可以诱发。"
LINES = ["偏头痛", "一、概述", PROSE, "二、症状", "1. 头痛", "2. 恶心"]
TEXT = "\n".join(LINES)
BLOCKS = ["# 偏头痛", "## 一、概述", PROSE, "## 二、症状", "- 头痛", "- 恶心"]


def plain_docx() -> bytes:
    document, stream = docx.Document(), io.BytesIO()
    for line in LINES:
        document.add_paragraph(line)
    document.save(stream)
    return stream.getvalue()


FILES: dict[str, str | bytes] = {
    "a.txt": TEXT,
    "wrapped.txt": TEXT.replace(PROSE, f"{PROSE[:16]}\n{PROSE[16:32]}\n{PROSE[32:]}"),
    "-": TEXT,
    "指南 v2.1": TEXT,
    "a.TXT.gz": gzip.compress(TEXT.encode(), mtime=0),
    "plain.md": TEXT,
    "a.md": f"# 偏头痛\n## 一、概述\n{PROSE}\n## 二、症状\n- 头痛\n- **恶心**",
    "flat.md": f"# 偏头痛\n# 一、概述\n{PROSE}\n# 二、症状\n1. 头痛\n2. 恶心",
    "a.html": f"<h1>偏头痛</h1><h2>一、概述</h2>{PROSE}<h2>二、症状</h2><ol><li>头痛<li>恶心</ol>",
    "export.doc": "<html>" + "<br>".join(LINES),
    "a.xml": "<doc>" + "".join(f"<p>{line}</p>" for line in LINES) + "</doc>",
    "a.json": json.dumps({"text": TEXT}),
    "a.jsonl": json.dumps({"title": LINES[0], "content": "\n".join(LINES[1:])}),
    "a.csv": f'正文\n"{TEXT}"',
    "a.xlsx": workbook(病历=[["正文"], [TEXT]]),
    "a.docx": plain_docx(),
    "renamed.doc": plain_docx(),
    "a.pdf": pdf(column(50, 100, TEXT, 16)),
    "a.zip": zipped({"a.txt": TEXT}),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_blocks(name: str) -> None:
    assert read(name, FILES[name]) == BLOCKS


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gbk", "big5"])
@pytest.mark.parametrize("name", ["a.txt", "wrapped.txt", "a.md", "a.html", "a.xml", "a.csv"])
def test_encoding_and_line_ending_change_nothing(name: str, encoding: str, newline: str) -> None:
    script = opencc.OpenCC("s2tw").convert if encoding == "big5" else str
    data = script(str(FILES[name])).replace("\n", newline).encode(encoding)
    assert read(name, data) == [script(block) for block in BLOCKS]


def test_every_format_and_script_gives_the_same_facts() -> None:
    big5 = opencc.OpenCC("s2tw").convert(TEXT).replace("\n", "\r").encode("big5")
    files = {**FILES, "big5.txt": big5, "gbk.txt": TEXT.encode("gbk")}
    documents = [part.document for item in files.items() for part in parts(*item).values()]
    first, *others = (
        {(s.subject.name, s.predicate, s.object.name, s.confidence) for s in document.statements}
        for document in Pipeline(load_settings()).extract(documents)
    )
    assert ("偏头痛", "临床表现", "恶心") in {fact[:3] for fact in first}
    assert others == [first] * (len(files) - 1)


def test_a_page_with_long_styles_is_decoded_as_it_declares() -> None:
    page = f"<meta charset=gb2312><style>{'p {} ' * 60_000}</style><p>{PROSE}"
    assert read("a.html", page.encode("gbk")) == [PROSE]


COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt", b"", "empty"),
        ("a.md", b" \n\n", "empty"),
        ("a.txt", bytes(range(32)) * 20, "not text"),
        ("a.png", b"\x89PNG", ".png files are not supported"),
        ("a.doc", COMPOUND, "save it as .docx"),
        ("a.docx", COMPOUND + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("a.docx", plain_docx()[:2000], "truncated"),
        ("a.xlsx", b"not a workbook", "damaged"),
        ("a.pdf", pdf("")[:300], "truncated"),
        ("a.txt.gz", gzip.compress(TEXT.encode())[:-20], "truncated"),
        ("a.json", b'[{"text": "a"},', "not valid JSON"),
        ("a.json", b"[" * 100_000, "nested too deeply"),
        ("a.xml", b"<a><b></a>", "not valid XML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_fails_with_its_cause(name: str, data: bytes, cause: str) -> None:
    assert cause in error(name, data)


@pytest.mark.parametrize("limit", ["FILE_BYTES", "DOCUMENT_CHARACTERS"])
def test_too_much_is_refused(limit: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(limits, limit, 20)
    assert "split it" in error("a.txt", TEXT)


@pytest.mark.parametrize(
    ("text", "date"),
    [
        (f"偏头痛诊疗指南（2023年版）\n{PROSE}", "2023"),
        (f"核准日期：2019年3月1日\n修改日期：2020年1月5日；2021年7月9日\n{PROSE}", "2021-07-09"),
        (f"更新日期 6月 2022\n{PROSE}", "2022-06"),
        ("患者于2020年5月出现头痛。", None),
    ],
)
def test_the_date_is_the_documents_own(text: str, date: str | None) -> None:
    assert parts("a.txt", text)[""].date == date


@pytest.mark.parametrize(
    ("text", "cause"),
    [("Migraine is a headache.", "no Chinese"), ("片頭痛は若い女性に多い病気です。", "Japanese")],
)
def test_other_languages_are_refused(text: str, cause: str) -> None:
    require_language(
        Document((Block("paragraph", "EGFR exon 19 deletion (NGS, FFPE) 阳性"),)), True
    )
    with pytest.raises(UnreadableError, match=cause):
        require_language(Document((Block("paragraph", text),)), True)


def test_importing_loads_no_parser() -> None:
    parsers = {"chardet", "docx", "pypdfium2", "pyromark", "python_calamine", "selectolax"}
    script = (
        f"import sys; sys.path[:] = {sys.path!r}; import kg_builder.reading; print(*sys.modules)"
    )
    assert not parsers & set(
        subprocess.check_output([sys.executable, "-c", script], text=True).split()
    )
