import csv
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import psutil
import pytest

import kg_builder
from graph.cypher import reference
from graph.cypher.results import Edge, Node, QueryError
from graph.model import AssertedMention, Mention, Source
from graph.writing import write
from kg_builder import cypher
from tests.graph.samples import PREDICATES, document, everything, put
from tests.kg_builder.test_cli import kg, rows

REFUSED = [
    "CREATE (:Entity {id: 'x'})",
    "match (e:Entity) set e.name = 'x'",
    "MATCH (e:Entity) REMOVE e.name",
    "MATCH (e:Entity) DETACH/**/DELETE e",
    "MATCH (e:Entity) WITH * DELETE e",
    "WITH 1 AS x MERGE (:Entity {id: 'x'})",
    "WITH 1 AS x INSERT (:Entity {id: 'x'})",
    "WITH [1] AS l FOREACH (x IN l | CREATE (:Entity {id: 'x'}))",
    "MATCH (e) CALL { WITH e DELETE e } RETURN 1",
    "CALL { CREATE (:Entity {id: 'x'}) } RETURN 1",
    "RETURN 1; MATCH (e) DETACH DELETE e",
    "RETURN 1;; DROP TABLE HOLDS",
    "DROP TABLE HOLDS",
    "ALTER TABLE Entity ADD x INT64",
    "CHECKPOINT",
    "EXPLAIN CREATE (:Entity {id: 'x'})",
    "PROFILE MATCH (e) DETACH DELETE e",
    "CYPHER runtime=slotted CREATE (:Entity {id: 'x'})",
    "USE system SHOW USERS",
    "CALL { USE system RETURN 1 AS x } RETURN x",
    "WITH 1 AS x SHOW SETTINGS",
    "WITH 1 AS x TERMINATE TRANSACTIONS 'neo4j-transaction-1'",
    "COPY (MATCH (e:Entity) RETURN e.name) TO 'FOLDER/out.csv'",
    "EXPORT DATABASE 'FOLDER/copy'",
    "ATTACH 'FOLDER/other' AS other (dbtype lbug)",
    "INSTALL fts FROM 'URL'",
    "LOAD EXTENSION 'FOLDER/secret.csv'",
    "CALL threads = 1",
    "CALL dbms.listConfig()",
    "CALL `dbms`.`listConfig`()",
    "WITH 1 AS x CALL read_csv_serial('FOLDER/secret.csv') RETURN *",
    "RETURN apoc.cypher.runFirstColumnSingle('RETURN 1', {})",
    "RETURN `apoc.version`()",
    "RETURN any_plugin /**/ . fetch ('URL')",
    "RETURN 'unclosed",
    "RETURN 1 /* unclosed",
    "",
    # Ladybug's client would paste $p into the string, and so end it.
    'WITH "to_json($p)" AS y, $p AS p RETURN y',
]
LOADS = [
    "LOAD FROM 'FOLDER/secret.csv' RETURN *",
    "load csv from 'file://FOLDER/secret.csv' AS row RETURN row",
    "LOAD CSV FROM 'URL' AS row RETURN row",
]
REFUSED += [
    lead + load
    for load in LOADS
    for lead in [
        "",
        "WITH 1 AS x ",
        "WITH 1 AS x WITH * ",
        "WITH 1 AS x\u3000",
        "WITH 1 AS x\u2028",
        "WITH 1 AS x /* // */",
        "WITH 1 AS x // note\r",
        "WITH 1 AS x // \\u000a\n",
        "WITH 1 AS x WHERE x < 1e5",
        "WITH 1 AS x WHERE x = $1",
        "WITH '\\\\' AS x ",
        "WITH 1 AS `x\\` ",
    ]
]
REFUSED += [
    "WITH 'a\\u0027 AS x LOAD CSV FROM \"URL\" AS row RETURN row //' AS y RETURN y",
    'WITH 1 AS `a\\u0060 LOAD CSV FROM "URL" AS row RETURN row //` RETURN 1',
    "WITH 1 AS x \\u004cOAD CSV FROM 'URL' AS row RETURN row",
]
# The guard takes these for names, and the database then finds a syntax error.
DISGUISED = [
    lead + clause
    for lead in ["WITH 1 AS as ", "WITH 1 AS contains ", "WITH 1 AS x WHERE x = 1. "]
    for clause in [*LOADS, "CREATE (:Entity {id: 'x'})"]
]
HARMLESS = {
    "RETURN 'LOAD FROM; DELETE' AS x;": "LOAD FROM; DELETE",
    'RETURN "it\'s \\" CREATE // /*" AS x': "it's \" CREATE // /*",
    "RETURN 'URL' STARTS WITH 'http' AS x": True,
    "RETURN 'C:\\\\users\\\\u0027 \\u75db' AS x": "C:\\users\\u0027 痛",
    "// CREATE \\u000a it's\nRETURN /* ; SET */ 1.5e1 AS x; // DELETE": 15.0,
    "WITH {load: 2} AS `delete` RETURN `delete`.load AS x": 2,
    "WITH 2 AS load, 3 AS set WHERE load < set RETURN load * set AS x ORDER BY load": 6,
    "UNWIND [1] AS create RETURN CASE WHEN create = 1 THEN create END AS x": 1,
    "WITH 1 AS `a; LOAD CSV` RETURN `a; LOAD CSV` AS x": 1,
    "WITH {version: 1} AS apoc RETURN apoc.version AS x": 1,
    "WITH 1 AS created, 2 AS offset, 3 AS reload RETURN created + offset + reload AS x": 6,
    "MATCH (call:Entity)-[use:`相关（导致）`]->(merge) RETURN merge.name AS x": "肾结石",
    "MATCH (e:Entity) WHERE e.name CONTAINS 'DROP TABLE' RETURN count(*) AS x": 0,
    "MATCH (病:Entity {name: $set})-[f]->() RETURN sum(f.support) AS x": 2,
    "RETURN $p AS x": "'\" AS y LOAD FROM 'secret.csv' RETURN * //",
    "RETURN $list AS x": "[1, 2]",
}
PARAMETERS = {"1": 1, "set": "痛风", "p": HARMLESS["RETURN $p AS x"], "list": "[1, 2]"}
ENDLESS = """UNWIND range(1, 5000) AS a UNWIND range(1, 5000) AS b UNWIND range(1, 5000) AS c
    RETURN sum(a * b % c)"""
COUNT = "MATCH (e:Entity) RETURN count(*) AS n"


def filled(graph):
    graph.store.declare(PREDICATES)
    put(graph.store, a=document("痛风 相关（导致） 肾结石 0.5", "痛风 药物治疗 秋水仙碱 0.9"))
    return graph


@pytest.fixture
def graph(store_settings):
    with kg_builder.connect() as opened:
        yield filled(opened)


@pytest.fixture
def listener():
    """A URL on loopback, and the paths that were asked of it."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", asked
        server.shutdown()


def test_a_query_reads_the_graph_and_does_nothing_else(graph, tmp_path, listener):
    url, asked = listener
    Path("secret.csv").write_text("a\n1\n")

    def run(query):
        return graph.cypher(query.replace("FOLDER", str(tmp_path)).replace("URL", url), PARAMETERS)

    def verdict(query):
        try:
            return run(query).rows
        except QueryError as error:
            return "refused" if error.message.startswith("refused") else "mistake"

    def state():
        files = {file: file.is_file() and file.read_bytes() for file in tmp_path.rglob("*")}
        return everything(graph.store), files

    before = state()
    assert {query: verdict(query) for query in REFUSED} == dict.fromkeys(REFUSED, "refused")
    assert {query: verdict(query) for query in DISGUISED} == dict.fromkeys(DISGUISED, "mistake")
    assert {query: run(query).rows[0]["x"] for query in HARMLESS} == HARMLESS
    assert run("WITH 1 AS delete RETURN delete").columns == ["delete"]
    assert (state(), asked) == (before, [])


def test_a_result_has_rows_and_a_graph(graph):
    result = graph.cypher("MATCH p = (e:Entity)-[f:药物治疗]->(:Entity) RETURN e, f, p")
    fact = {"predicate": "药物治疗", "support": 1, "references": 1, "records": 0}
    fact |= {"confidence": 0.9, "accepted": False}
    gout = {"id": "痛风", "name": "痛风", "type": "疾病", "aliases": []}
    (row,) = result
    assert (result.columns, row["e"], row["f"]) == (["e", "f", "p"], gout, fact)
    assert (row["p"]["nodes"][0], row["p"]["relationships"]) == (gout, [fact])
    assert result.nodes[0] == Node("痛风", "Entity", "痛风", "疾病")
    assert result.edges == [Edge("痛风", "秋水仙碱", "药物治疗", fact)]

    result = graph.cypher("MATCH (s:Source)-[h:HOLDS]->(d) RETURN collect(s), h, d")
    assert {(n.type, n.name) for n in result.nodes} == {("Source", "a"), ("Document", "标题")}
    assert [(edge.source, edge.type) for edge in result.edges] == [("Source:a", "HOLDS")]
    assert graph.cypher("MATCH (e:Entity {id: ''}) RETURN e.name AS name").columns == ["name"]
    odd = "OPTIONAL MATCH (e:Entity {id: ''}) RETURN e, date('2023-07-01') AS day, 0.0 / 0.0 AS x"
    assert json.dumps(graph.cypher(odd).rows) == '[{"e": null, "day": "2023-07-01", "x": null}]'

    for query in [
        "MATCH (a:Entity)-[f]->(b:Entity) RETURN a, f, b",
        "MATCH (a:Entity)-[f]->(b:Entity) RETURN a, f, b ORDER BY b.id",
        "MATCH (a:Entity)-[f]->(b:Entity) RETURN a, f, b LIMIT 5",
    ]:
        cut, whole = graph.cypher(query, limit=1), graph.cypher(query, limit=2)
        assert (cut.cut, len(cut), len(cut.nodes), len(cut.edges)) == (True, 1, 2, 1)
        assert (whole.cut, len(whole)) == (False, 2)
    with pytest.warns(UserWarning, match="cut after 1 rows"):
        list(cut)
    many = graph.cypher(ENDLESS.replace("sum(a * b % c)", "a, b, c"))
    assert (many.cut, len(many)) == (True, 10_000)


def test_a_mistake_is_one_line_with_its_place(graph):
    for query, place in [
        ("MATCH (e RETURN e", (1, 10)),
        ("/* 痛风\n*/ WITH '😀' AS load\nRETURN load, '😀' AS a b", (3, 23)),
        ("MATCH (e:Entity)\r\nRETURN other.name", (2, 8)),
        ("RETURN no_such_function(1)", (1, 8)),
        ("RETURN 1 +", (1, 11)),
        ("UNWIND [0] AS zero RETURN 1 / zero", (None, None)),
    ]:
        with pytest.raises(QueryError, match=r"\A.{9,200}\Z") as mistake:
            graph.cypher(query)
        assert (mistake.value.line, mistake.value.column) == place, query
    for value in [object(), "\ud800", 1 << 70]:
        with pytest.raises(QueryError):
            graph.cypher("MATCH (e:Entity) WHERE e.name = $p RETURN e", {"p": value})


def test_a_runaway_query_costs_only_itself(store_settings):
    with kg_builder.connect(query_seconds=1) as graph:
        filled(graph)
        with pytest.raises(QueryError, match="out of time"):
            graph.cypher(ENDLESS)
    with kg_builder.connect(query_megabytes=256) as graph:
        with pytest.raises(QueryError, match="out of memory"):
            graph.cypher("UNWIND range(1, 4000) AS i RETURN collect($text)", {"text": "x" * 10**5})
        if not graph.settings.neo4j_uri:
            with pytest.raises(QueryError, match="crashed"):  # a fault of the pinned Ladybug
                graph.cypher("MATCH (e:Entity) RETURN e.id ORDER BY e.id SKIP 100000 LIMIT 50")
        assert graph.cypher(COUNT).rows == [{"n": 3}]


def test_runaway_queries_leave_room_for_all_else(monkeypatch):
    monkeypatch.setattr(cypher, "_WAIT_SECONDS", 0)
    others = set(psutil.Process().children())
    with kg_builder.connect() as graph, ThreadPoolExecutor(2) as pool:
        filled(graph)
        running = [pool.submit(graph.cypher, ENDLESS) for _ in range(2)]
        while len(children := set(psutil.Process().children()) - others) < 2:
            assert not any(future.done() for future in running)
        try:
            with pytest.raises(QueryError, match="2 other queries"):
                graph.cypher(COUNT)
            assert graph.counts().facts == 2
        finally:
            for child in children:
                child.kill()
        assert all("crashed" in str(future.exception()) for future in running)
        assert graph.cypher(COUNT).rows == [{"n": 3}]
    assert set(psutil.Process().children()) <= others


def test_a_query_sees_every_write_before_it_and_survives_a_checkpoint(monkeypatch):
    with kg_builder.connect() as graph:
        assert filled(graph).cypher(COUNT).rows == [{"n": 3}]
        put(graph.store, b=document("哮喘 临床表现 喘息 0.5"))
        assert graph.cypher(COUNT).rows == [{"n": 5}]
        run, pending = cypher.Sandbox._in_child, [document("肺炎 临床表现 发热 0.5")]

        def disturbed(*arguments):
            result = run(*arguments)
            if pending:
                put(graph.store, c=pending.pop())
                graph.store._run("CHECKPOINT")
            return result

        monkeypatch.setattr(cypher.Sandbox, "_in_child", disturbed)
        assert graph.cypher(COUNT).rows == [{"n": 7}]


def record(*lines, **assertions):
    mentions = tuple(
        AssertedMention(
            Mention(name, name, "药物" if name == "阿莫西林" else "症状", 0, 2), assertion
        )
        for name, assertion in assertions.items()
    )
    return replace(document(*lines), kind="record", mentions=mentions)


def test_the_examples_and_the_schema_hold_on_both_stores(graph):
    held = {
        "指南2018": document("高血压 药物治疗 卡托普利 0.9", "痛风 药物治疗 秋水仙碱 0.9 negated"),
        "指南2023": document(
            "高血压 药物治疗 卡托普利 0.8",
            "心力衰竭 药物治疗 卡托普利 0.8",
            "肺炎 临床表现 发热 0.9",
            "流感 临床表现 发热 0.9",
        ),
        "病历": record(
            "肺炎 药物治疗 阿莫西林 0.9",
            **dict.fromkeys(["肺炎", "发热", "阿莫西林"], "affirmed"),
            咳嗽="negated",
        ),
    }
    sources = [Source(name, name, d.id, collection=name) for name, d in held.items()]
    write(graph.store, sources, list(held.values()))
    results = [graph.cypher(example.query, example.parameters) for example in reference.examples()]
    denial = "痛风 药物治疗 秋水仙碱 0.9 negated"
    assert [
        sorted(node.id for node in result.nodes) or [list(row.values()) for row in result]
        for result in results
    ] == [
        ["痛风", "秋水仙碱", "肾结石"],
        [["卡托普利", 3]],
        [["流感", 1, ["发热"]]],
        ["卡托普利", "心力衰竭", "高血压"],
        [
            ["affirmed", "痛风 药物治疗 秋水仙碱 0.9", "标题", "a"],
            ["negated", denial, "标题", "指南2018"],
        ],
        [["痛风", "秋水仙碱", denial, "标题"]],
        [["痛风", "药物治疗", "秋水仙碱", 1, denial]],
        [["", 1, 2], ["指南2018", 1, 2], ["指南2023", 1, 4], ["病历", 1, 1]],
        [
            ["心力衰竭", "药物治疗", "卡托普利"],
            ["流感", "临床表现", "发热"],
            ["肺炎", "临床表现", "发热"],
        ],
        [["标题", "病历"]],
        [["阿莫西林", 1]],
        [["肺炎", "药物治疗", "阿莫西林", 1]],
    ]

    schema = graph.schema()
    patterns = {f"(x:{label.name})": label.properties for label in schema.labels}
    patterns |= {
        f"(:{r.start})-[x:{r.type}]->(:{r.end})": r.properties for r in schema.relationships
    }
    patterns |= {f"()-[x:`{name}`]->()": schema.fact_properties for name in schema.predicates}
    assert sorted(schema.predicates) == sorted(PREDICATES)
    for pattern, properties in patterns.items():
        found = graph.cypher(f"MATCH {pattern} RETURN x")
        assert len(found) > 0
        assert {key for row in found for key in row["x"]} == set(properties) - {"code"}


def test_the_manual_shows_every_example(pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "cypher.md").read_text("utf-8")
    assert [e.en for e in reference.examples() if e.en not in manual or e.query not in manual] == []


def test_the_command_takes_parameters_and_says_when_it_cuts():
    query = "UNWIND $numbers AS n RETURN n, $text AS text"
    given = ["-p", "numbers:=[1, 2]", "--parameter", "text==007"]
    assert rows("cypher", "-", *given, stdin=query.encode("utf-16")) == [
        {"n": 1, "text": "=007"},
        {"n": 2, "text": "=007"},
    ]
    cut = kg("cypher", query, *given, "--limit", "1", "--csv")
    assert list(csv.reader(cut.stdout.lstrip("\ufeff").split())) == [["n", "text"], ["1", "'=007"]]
    assert "cut after 1 rows; --limit" in cut.stderr
    wrong = kg("cypher", "RETURN 1 +")
    assert (wrong.exit_code, "line 1, column 11" in wrong.stderr) == (1, True)
    assert kg("cypher", query, "-p", "numbers:=[").exit_code == 2
    assert not Path("kg-data").exists()


@pytest.mark.parametrize("store_settings", ["neo4j"], indirect=True)
def test_the_manuals_bolt_clients_read_the_graph(graph, pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "cypher.md").read_text("utf-8")
    scripts = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    for client, script in zip(["neo4j", "py2neo"], scripts, strict=True):
        exec(script, names := {})
        assert (client in names, names["drugs"]) == (True, ["秋水仙碱"])
    names["graph"].service.connector.close()
