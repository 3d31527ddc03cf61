"""docker-compose.yml without an engine: its services' commands and settings, as local processes."""

import http.server
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import threading
import urllib.request
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import neo4j
import pytest
import redis

from tests import services

ROOT = Path(__file__).parents[1]
SECRETS = {
    f"KG_{name}": secrets.token_hex(16) for name in ("NEO4J_PASSWORD", "REDIS_PASSWORD", "TOKEN")
}
SENTENCE = "可以用秋水仙碱治疗。"


def need(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def compose(**variables):
    command = (
        [need("docker"), "compose"] if not shutil.which("docker-compose") else ["docker-compose"]
    )
    if subprocess.run([*command, "version"], capture_output=True).returncode:
        pytest.skip("Docker Compose is not installed")
    command += ["--file", ROOT / "docker-compose.yml", "--env-file", os.devnull, "--profile", "gpu"]
    command += ["config", "--format", "json"]
    return subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True)


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(missing):
    refused = compose(**{**SECRETS, missing: ""})
    assert (refused.returncode != 0, missing in refused.stderr) == (True, True)


def test_services_are_pinned_watched_and_on_loopback():
    found = json.loads(compose(**SECRETS).stdout)["services"]
    assert found.keys() == {"neo4j", "redis", "site", "worker", "gpu-worker"}
    assert found["neo4j"]["image"] == f"neo4j:{services.NEO4J_VERSION}-community"
    assert [name for name in found if found[name].get("profiles")] == ["gpu-worker"]
    for service in found.values():
        assert service["healthcheck"]["test"]
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        assert "build" in service or re.search(r":\d+\.\d+\.\d+", service["image"])


def on_this_machine(configuration, ports):
    """Each service's host becomes loopback, and its port a free one."""
    text = re.sub(
        r"(?<=[/@])(neo4j|redis)(?=:\d{4})|(?<=\")0\.0\.0\.0(?=\")", "127.0.0.1", configuration
    )
    text = re.sub(rf"\b({'|'.join(ports)})\b", lambda port: ports[port[0]], text)
    return json.loads(text)["services"]


def environment(service, **added):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return {**os.environ, "PATH": path, **service["environment"], **added}


def started(service, command, **added):
    """Runs until the block ends, which begins when its own health check passes."""
    options = {"env": environment(service, **added)}
    check = partial(
        subprocess.run,
        service["healthcheck"]["test"][1:],
        capture_output=True,
        check=True,
        **options,
    )
    return services.running(command, check, **options)


def neo4j_command(service, home, ports):
    """With the settings that the image's entry point would write."""
    settings = {
        name.removeprefix("NEO4J_").replace("_", ".").replace("..", "_"): value
        for name, value in service["environment"].items()
        if name != "NEO4J_AUTH"
    }
    settings |= {
        "server.bolt.enabled": "true",
        "server.http.enabled": "true",
        "server.bolt.listen_address": f"127.0.0.1:{ports['7687']}",
        "server.http.listen_address": f"127.0.0.1:{ports['7474']}",
        "server.directories.import": "import",
        "db.tx_log.preallocate": "false",
    }
    (home / "import").mkdir(parents=True)
    (home / "neo4j.conf").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
    return services.neo4j_command(home, services.BRIEF_JAVA)


@contextmanager
def serving(folder):
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_the_services_work_together(tmp_path):
    for program in ("java", "mvn", "redis-server", "wget"):
        need(program)
    ports = {port: str(services.free_port()) for port in ("7474", "7687", "6379", "8000")}
    small = {"KG_NEO4J_HEAP": "512m", "KG_NEO4J_CACHE": "128m", "KG_WORKER_QUEUES": "read,write"}
    found = on_this_machine(compose(**SECRETS, **small).stdout, ports)
    database, queue, site = (found[name] for name in ("neo4j", "redis", "site"))
    uri, home = site["environment"]["KG_NEO4J_URI"], tmp_path / "neo4j"
    user, password = database["environment"]["NEO4J_AUTH"].split("/")
    Path("gout.md").write_text(f"# 痛风\n\n{SENTENCE}\n", encoding="utf-8")

    with ExitStack() as stack:
        stack.enter_context(started(queue, [*queue["command"], "--bind", "127.0.0.1"]))
        server = stack.enter_context(started(database, neo4j_command(database, home, ports)))
        stack.callback(server.kill)  # a clean end takes seconds
        with neo4j.GraphDatabase.driver(uri, auth=(user, "neo4j")) as driver:
            change = "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $password"
            driver.execute_query(change, password=password, database_="system")
        for name in ("site", "worker", "gpu-worker"):
            stack.enter_context(started(found[name], found[name]["command"], KG_DEVICE="cpu"))

        subprocess.run(["kg", "ingest", "gout.md"], env=environment(site), check=True, timeout=600)
        request = urllib.request.Request(f"http://127.0.0.1:{ports['8000']}/api/search?q=%E7%97%9B")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with pytest.raises(urllib.error.HTTPError, match="401"):
            direct.open(request)
        request.add_header("Authorization", f"Bearer {SECRETS['KG_TOKEN']}")
        assert "秋水仙碱" in str(json.load(direct.open(request)))

        with (
            redis.Redis("127.0.0.1", ports["6379"]) as client,
            pytest.raises(redis.AuthenticationError),
        ):
            client.ping()
        journal = b"".join(file.read_bytes() for file in Path().glob("appendonlydir/*"))
        assert journal
        assert SENTENCE.encode() not in journal

        (home / "import" / "rows.csv").write_text("a,b\n")
        driver = stack.enter_context(neo4j.GraphDatabase.driver(uri, auth=(user, password)))
        own_server = stack.enter_context(serving(home / "import"))
        for url, cause in (("file://", "allow_csv_import"), (own_server, "blocked")):
            with pytest.raises(neo4j.exceptions.Neo4jError, match=cause), driver.session() as s:
                s.run("LOAD CSV FROM $url AS row RETURN row", url=f"{url}/rows.csv").consume()
        reporting = ["client.allow_telemetry", "dbms.usage_report.enabled"]
        shown = driver.execute_query("SHOW SETTINGS $names YIELD value", names=reporting)
        assert [record["value"] for record in shown.records] == ["false", "false"]
