import re
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest

import kg_builder
from kg_builder import KgError, connect, extract, to_frame, to_networkx
from tests.kg_builder.test_cli import GOUT
from tests.kg_builder.test_cypher import filled


def test_the_notebook_runs(pytestconfig, monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    folder = pytestconfig.rootpath / "notebooks"
    notebook = nbformat.read(folder / "tour.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=folder, startup_timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = "".join(output.get("text") or output["data"]["text/plain"] for output in outputs)
    for expected in ["秋水仙碱", "documents=3", "['高血压', ", "False\nTrue\n"]:
        assert expected in shown
    assert "Empty DataFrame" not in shown


def test_the_manual_runs_and_names_all_that_is_exported(pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "python.md").read_text("utf-8")
    assert [n for n in kg_builder.__all__ if getattr(kg_builder, n).__name__ not in manual] == []
    Path("documents").mkdir()
    Path("documents/gout.md").write_text(GOUT, encoding="utf-8")
    (script,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    exec(script, names := {})
    assert names["drugs"].to_dict("records") == [{"drug": "秋水仙碱"}]
    assert list(names["network"].edges) == [("痛风", "秋水仙碱", "药物治疗")]


def test_the_package_imports_nothing_until_it_is_used():
    script = "import sys, kg_builder; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [name for name in loaded if name.startswith(("graph", "kg_builder."))] == []


def test_extract_takes_a_file_or_a_text():
    Path("gout.md").write_text(GOUT, encoding="gb18030")
    (statement,) = extract("gout.md")
    assert (statement.object, statement.sentence) == ("秋水仙碱", "可以用秋水仙碱治疗。")
    assert extract(text=GOUT) == [statement]
    with pytest.raises(KgError, match=r"absent\.md"):
        extract("absent.md")
    with pytest.raises(TypeError, match="no setting confidence"):
        extract(text=GOUT, confidence=0.5)


def test_facts_and_results_become_frames_and_graphs(monkeypatch):
    monkeypatch.setenv("KG_NEO4J_URI", "which a folder overrules")
    with connect("graph") as graph:
        facts = filled(graph).search("痛风")
        assert list(to_frame(facts)["object"]) == ["秋水仙碱", "肾结石"]
        nothing = graph.cypher("MATCH (e:Entity {id: ''}) RETURN e.name AS name")
        assert list(to_frame(nothing).columns) == ["name"]
        found = to_networkx(graph.cypher("MATCH (a:Entity)-[f]->(b:Entity) RETURN a, f, b"))
        for network in (found, to_networkx(facts)):
            assert network.nodes["秋水仙碱"] == {"name": "秋水仙碱", "type": "药物"}
            assert network.edges["痛风", "秋水仙碱", "药物治疗"]["confidence"] == 0.9
        with pytest.raises(ValueError, match="hold no nodes"):
            to_networkx(graph.cypher("RETURN 1"))


def test_evidence_takes_names_and_a_node_shows_nothing_of_the_drivers():
    with connect() as graph:
        found = filled(graph).evidence("痛风", "药物治疗", "秋水仙碱")
        assert graph.evidence("痛風", "药物治疗", "秋水仙鹼") == found != []
        assert graph.evidence("痛风", "药物治疗", "没有") == []
        rows = graph.cypher("MATCH (n) RETURN n").rows
        assert [key for row in rows for key in row["n"] if key.startswith("_")] == []
