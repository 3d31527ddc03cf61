import csv
import io
import shutil
import subprocess
from dataclasses import asdict, astuple, replace
from pathlib import Path

import networkx
import openpyxl
import pandas
import pytest
from hypothesis import given, strategies

from graph.errors import GraphError
from graph.exporting import MEDIA_TYPES, chunks, csv_chunks, unguarded
from graph.model import Fact


def fact(subject, predicate, object_):
    return Fact(
        subject, predicate, object_, 3, 0.875, 2, 1, False, subject, "疾病", object_, "药物"
    )


FACTS = [
    fact("痛风", "药物治疗", "秋水仙碱"),
    replace(fact("痛风", "相关（导致）", "秋水仙碱"), accepted=True),
    fact('𠮷 "a", <b> & {c}', "药物治疗", "1,25-二羟维生素D"),
    *(fact("高血压", "药物治疗", f"药{number}") for number in range(2_100)),
]


def exported(facts, format_):
    return io.BytesIO(b"".join(chunks(facts, format_)))


def test_pandas_reads_csv_and_json_lines():
    expected = list(map(asdict, FACTS))
    assert pandas.read_csv(exported(FACTS, "csv")).to_dict("records") == expected
    assert pandas.read_json(exported(FACTS, "jsonl"), lines=True).to_dict("records") == expected


def test_csv_tells_excel_its_encoding_once():
    data = exported(FACTS, "csv").getvalue()
    assert data.startswith(b"\xef\xbb\xbf")
    assert (data.count(b"\xef\xbb\xbf"), data.count(b"\r\n")) == (1, len(FACTS) + 1)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_opens_csv_with_its_chinese_and_runs_no_formula(tmp_path):
    facts = [*FACTS[:3], fact("=1+1", "病因", "a;b")]
    Path("facts.csv").write_bytes(exported(facts, "csv").getvalue())
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    options = "--infilter=CSV:44,34,76"  # comma, quote, UTF-8; 7.4 assumes Latin-1 when headless
    command = ["soffice", profile, "--headless", options, "--convert-to", "xlsx", "facts.csv"]
    subprocess.run(command, check=True, capture_output=True)
    header, *found = openpyxl.load_workbook("facts.xlsx").active.values
    assert header == tuple(asdict(facts[0]))
    assert [row[:5] for row in found] == [
        *(astuple(fact)[:5] for fact in facts[:3]),
        ("'=1+1", "病因", "a;b", 3, 0.875),
    ]


def test_networkx_reads_graphml():
    graph = networkx.read_graphml(exported([*FACTS, fact("a\x01\nb", "病因", "痛风")], "graphml"))
    assert graph.is_directed()
    assert graph.number_of_edges() == len(FACTS) + 1
    assert graph.nodes["秋水仙碱"] == {"name": "秋水仙碱", "label": "秋水仙碱", "type": "药物"}
    assert graph.nodes[FACTS[2].subject_id]["name"] == FACTS[2].subject
    assert graph.has_edge("a\ufffd\nb", "痛风")
    own = {"support": 3, "confidence": 0.875, "references": 2, "records": 1}
    assert list(graph["痛风"]["秋水仙碱"].values()) == [
        {"predicate": "药物治疗", "accepted": False, **own},
        {"predicate": "相关（导致）", "accepted": True, **own},
    ]


def test_no_facts_make_files_that_still_open():
    columns = [*asdict(FACTS[0]), "assertion", "limited_to"]
    assert list(pandas.read_csv(exported([], "csv"))) == columns
    assert len(networkx.read_graphml(exported([], "graphml"))) == 0


def cells(columns, *rows):
    text = b"".join(csv_chunks(columns, rows)).decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline="")))


def test_formulas_stay_text_and_numbers_stay_numbers():
    row = [
        "=1+1",
        " +A1",
        "-2+3",
        "@SUM(A1)",
        "\t=1",
        "＝1",
        "'=1",
        "5'-核苷酸酶",
        -2,
        None,
        ["甲"],
    ]
    assert cells(["=a"], row) == [
        ["'=a"],
        [*(f"'{cell}" for cell in row[:7]), "5'-核苷酸酶", "-2", "", '["甲"]'],
    ]


@given(strategies.text("'=-+@ \t\r\n\",;a病", max_size=6))
def test_the_guard_against_formulas_is_reversible(text):
    (written,) = cells(["name"], [text])[1]
    assert not written.strip().startswith(tuple("=+-@"))
    assert unguarded(written) == text


@pytest.mark.parametrize("format_", MEDIA_TYPES)
def test_facts_are_taken_as_they_are_needed(format_):
    facts = iter(FACTS)
    next(chunks(facts, format_))
    assert next(facts, None)


def test_a_failing_query_raises_before_the_first_chunk():
    def failing():
        raise GraphError("unavailable")
        yield

    with pytest.raises(GraphError, match="unavailable"):
        chunks(failing(), "graphml")
