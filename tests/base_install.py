"""`make test-base` runs this with a Python that has only `pip install .`, so without pytest.

The full install hides a missing dependency or data file, and may resolve other versions.
"""

import http.client
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

KG = [sys.executable, "-P", "-m", "kg_builder"]
PAGE = Path(__file__).resolve().parents[1] / "examples" / "痛风.md"


def kg(*arguments):
    return subprocess.check_output([*KG, *arguments], encoding="utf-8")


def status(address, path):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    connection.request("GET", path)
    return connection.getresponse().status


def main():
    assert "train" in kg("--help")  # it imports every command
    assert json.loads(kg("ingest", PAGE, "--json"))["ingested"] == 1
    assert "秋水仙碱" in kg("search", "tf")
    assert "秋水仙碱" in kg("cypher", "MATCH ()-[:药物治疗]->(m) RETURN m.name")
    kg("export", "-o", "facts.csv")
    kg("import", "facts.csv")
    with subprocess.Popen([*KG, "serve", "--port=0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            line = server.stderr.readline()
            assert line.startswith("Serving on "), line + server.stderr.read()
            for path in ("/", "/static/vendor/cytoscape.min.js"):
                assert status(line.split()[2], path) == 200, path
        finally:
            server.terminate()
    print("The base install works.")


if __name__ == "__main__":
    for name in [name for name in os.environ if name.startswith("KG_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
