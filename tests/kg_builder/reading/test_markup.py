import io

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from tests.kg_builder.reading.samples import parts, read, sketch

BODY = "肺炎可致发热。"
PROSE = "重症患者需要住院，并且尽早使用抗菌药物治疗。"


def test_a_saved_page_keeps_only_its_article() -> None:
    page = """<title>肺炎_某健康网</title><script>var a = "脚本。"</script>
        <nav><p>导航。</p></nav><div class="top-menu">内科 外科</div>
        <ul><li><a href="/a">流感</a> | <a href="/b">哮喘</a></ul>
        <form><div class="has-sidebar"><p>肺炎可致<a href="/c">发
        热</a><sup><a href="#r">[1]</a></sup>。<p style="display:none">隐藏。</div></form>
        <h2>并发症</h2><ul><li><a href="/d">脓胸</a><ul><li>慢性脓胸</ul></ul>
        <footer>某健康网</footer>"""
    assert read("a.html", page) == ["# 肺炎", BODY, "## 并发症", "- 脓胸", "-- 慢性脓胸"]


def test_raised_digits_are_exponents_isotopes_or_citations() -> None:
    page = "白细胞4×10<sup>9</sup>/L，CD8<sup>-</sup>，用<sup>131</sup>I治疗<sup>2,3</sup>。"
    assert read("a.html", page) == ["白细胞4×10^9/L，CD8-，用131I治疗。"]


def test_a_spanning_cell_is_repeated_and_a_layout_table_is_no_table() -> None:
    table = """<table><tr><th>疾病<th>药物<tr><td rowspan=2>肺炎<td><a href=a>青霉素</a>
        <tr><td>阿奇霉素</table>"""
    rows = ["0| 疾病 | 药物", "1| 肺炎 | 青霉素", "1| 肺炎 | 阿奇霉素"]
    assert read("a.html", f"<table><tr><td>{BODY}<td>{table}<tr><td></table>") == [BODY, *rows]


@pytest.mark.parametrize(
    ("source", "blocks"),
    [
        (f'---\ntitle: "肺炎"\nlang: zh\n---\n{BODY}', ["# 肺炎", BODY]),
        (f"肺炎 - 某网站\n# 肺炎\n- [病因](#a) \\|\n\n![图](a.png)\n\n{BODY}", ["# 肺炎", BODY]),
        ("**症状：**发热和[咳嗽](https://example.org)。", ["症状：发热和咳嗽。"]),
        (r"每次 $60\sim 100\mathrm{mg}$ ，$<5\%$ 有皮疹。", ["每次 60~100mg ，<5% 有皮疹。"]),
        (f"    {BODY}\n\n[注意]: 孕妇禁用。", [BODY, "[注意]: 孕妇禁用。"]),
        ("|药|量|\n|-|-|\n|甲|1|孕妇禁用|", ["0| 药 | 量 |", "1| 甲 | 1 | 孕妇禁用"]),
        (f"# 肺炎\n### 一、病因\n{BODY}", ["# 肺炎", "### 一、病因", BODY]),
        (
            "肺炎常由细菌或病毒引起，老年患者可以只有食\n\n欲下降。" + f"\n\n{PROSE}" * 3,
            ["肺炎常由细菌或病毒引起，老年患者可以只有食欲下降。", *[PROSE] * 3],
        ),
    ],
)
def test_markdown(source: str, blocks: list[str]) -> None:
    assert read("a.md", source) == blocks


def test_an_xml_article_is_one_document() -> None:
    article = f"""<?xml version="1.0" encoding="GBK"?><article xmlns="urn:x"><title>肺炎</title>
        <sec><title>表现</title><p>可致<b>发热</b><xref ref-type="bibr">1</xref>。</p>
        <list><list-item><p>咳嗽</p></list-item></list></sec><治疗>{BODY}</治疗>
        <ref-list><ref>某文。</ref></ref-list></article>"""
    assert read("a.xml", article.encode("gbk")) == [
        "# 肺炎", "## 表现", "可致发热。", "- 咳嗽", "## 治疗", BODY,
    ]  # fmt: skip


def test_an_xml_export_is_rows() -> None:
    rows = "".join(f'<row id="{n}"><科室>内科</科室><正文>{BODY}</正文></row>' for n in (1, 2))
    found = parts("a.xml", f"<export><rows>{rows}</rows></export>")
    assert {key: sketch(part) for key, part in found.items()} == {"#1": [BODY], "#2": [BODY]}


def test_word_styles_numbering_revisions_and_tables() -> None:
    document, w = docx.Document(), nsdecls("w")
    numbering = document.part.numbering_part.element
    numbering.append(parse_xml(f"""<w:abstractNum {w} w:abstractNumId="90"><w:lvl w:ilvl="0">
        <w:numFmt w:val="chineseCounting"/><w:lvlText w:val="（%1）"/>
        </w:lvl></w:abstractNum>"""))  # fmt: skip
    numbering.append(parse_xml(f'<w:num {w} w:numId="90"><w:abstractNumId w:val="90"/></w:num>'))
    document.add_heading("肺炎", 0)
    document.add_heading("治疗", 1)
    document.element.body.insert(-1, parse_xml(f"""<w:sdt {w}><w:sdtContent>
        <w:p><w:pPr><w:numPr><w:numId w:val="90"/></w:numPr></w:pPr><w:r><w:t>药物</w:t></w:r></w:p>
        <w:p><w:r><w:t>首选</w:t></w:r><w:del><w:r><w:delText>手术</w:delText></w:r></w:del>
        <w:ins><w:r><w:t>青霉素。</w:t></w:r></w:ins></w:p></w:sdtContent></w:sdt>"""))  # fmt: skip
    document.add_paragraph("口服", "List Bullet").add_run("3").font.superscript = True
    table = document.add_table(3, 2)
    table.cell(1, 0).merge(table.cell(2, 0)).text = "肺炎"
    for (row, place), text in {(0, 0): "病", (0, 1): "药", (1, 1): "甲", (2, 1): "乙"}.items():
        table.cell(row, place).text = text
    document.sections[0].header.add_paragraph("某医院")
    document.save(stream := io.BytesIO())
    assert read("a.docx", stream.getvalue()) == [
        "# 肺炎", "## 治疗", "### （一）药物", "首选青霉素。", "- 口服",
        "0| 病 | 药", "1| 肺炎 | 甲", "1| 肺炎 | 乙",
    ]  # fmt: skip
