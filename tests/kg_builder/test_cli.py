import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from kg_builder.cli import main
from kg_builder.knowledge_graph import KnowledgeGraph
from tests.services import free_port

GOUT = "# 痛风\n\n可以用秋水仙碱治疗。\n"


def kg(*arguments, stdin=None, **environment):
    return CliRunner(env=environment).invoke(main, arguments, input=stdin, catch_exceptions=False)


def rows(*arguments, **options):
    result = kg(*arguments, "--json", **options)
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(autouse=True)
def _page(_own_settings):
    Path("gout.md").write_text(GOUT, encoding="utf-8")


def test_the_commands_keep_their_contract(store_settings):
    (report,) = rows("ingest", "gout.md")
    assert list(report) == [
        "ingested",
        "unchanged",
        "failed",
        "characters",
        "statements",
        "seconds",
    ]
    (fact,) = rows("search", "痛風", "--predicate", "药物治疗")
    assert (fact["subject"], fact["object"], fact["support"]) == ("痛风", "秋水仙碱", 1)
    assert rows("search", "痛风", "藥物治療") == [fact]
    assert "秋水仙碱" in kg("search", "秋水").stdout
    assert rows("search", "？") == []
    assert rows("cypher", "MATCH (d)-[:药物治疗]->(m) RETURN m.name AS drug") == [
        {"drug": "秋水仙碱"}
    ]
    assert rows("status") == [
        {"documents": 1, "entities": 2, "facts": 1, "statements": 1, "failed": 0}
    ]
    assert kg("export", "--format", "jsonl", "-o", "facts.jsonl").exit_code == 0
    assert json.loads(Path("facts.jsonl").read_bytes()) == fact
    assert rows("remove", "gout.md") == [{"removed": 1}]
    assert rows("search") == []


def test_extract_needs_no_store():
    (statement,) = rows("extract", "-", stdin=GOUT.encode("utf-16"))
    assert statement == rows("extract", "gout.md")[0]
    assert statement["sentence"] == "可以用秋水仙碱治疗。"
    assert (statement["object_type"], statement["assertion"]) == ("药物", "affirmed")
    assert not Path("kg-data").exists()


@pytest.mark.parametrize(
    ("arguments", "environment", "cause"),
    [
        (["ingest", "absent.md"], {}, "absent.md: no such file"),
        (["extract", "absent.md"], {}, "absent.md"),
        (["remove", ""], {}, "a path is empty"),
        (["evaluate", "gout.md"], {}, "gout.md, line 1"),
        (["ingest", "gout.md"], {"KG_MODEL": "absent"}, "absent is no model folder"),
        (["ingest", "gout.md"], {"KG_DEVICE": "abacus"}, "KG_DEVICE"),
        (["ingest", "gout.md"], {"KG_DATA_DIR": "gout.md"}, "cannot open the graph"),
        (["ingest", "gout.md"], {"KG_BROKER_URL": "redis://127.0.0.1:{port}"}, "KG_NEO4J_URI"),
        (["status"], {"KG_NEO4J_URI": "bolt://127.0.0.1:{port}"}, "is unavailable"),
        (["status"], {"KG_NEO4J_URI": "127.0.0.1"}, "cannot use Neo4j"),
        (
            ["worker"],
            {
                "KG_NEO4J_URI": "bolt://127.0.0.1:{port}",
                "KG_BROKER_URL": "redis://:pw@127.0.0.1:{port}",
            },
            "cannot use Redis at redis://:**@",
        ),
    ],
)
def test_bad_input_gets_one_line(arguments, environment, cause):
    result = kg(*arguments, **{k: v.format(port=free_port()) for k, v in environment.items()})
    assert result.exit_code == 1
    (line,) = result.stderr.splitlines()
    assert cause in line


def test_a_wrong_password_is_named(neo4j_server):
    result = kg("status", **{**neo4j_server, "KG_NEO4J_PASSWORD": "wrong"})
    assert (result.exit_code, "refused the user or password" in result.stderr) == (1, True)


def test_a_store_that_another_process_holds_is_named():
    with KnowledgeGraph():
        done = subprocess.run([sys.executable, "-m", "kg_builder", "status"], capture_output=True)
    assert (done.returncode, f"(process {os.getpid()})".encode() in done.stderr) == (1, True)


def test_wrong_usage_exits_with_2():
    assert kg("ingest").exit_code == kg("search", "--limit", "0").exit_code == 2
