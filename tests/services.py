"""Real servers for tests and benchmarks.

`python -m tests.services -- COMMAND` starts a fresh Neo4j and Redis on free loopback ports, runs
COMMAND with the `KG_` settings pointing at them, stops them, and exits as COMMAND did.
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import neo4j
import redis

NEO4J_VERSION = "5.26.30"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kg-builder"

POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>kg-builder</groupId><artifactId>neo4j-server</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{NEO4J_VERSION}</version>
  </dependency></dependencies>
</project>"""

QUICK_START = [
    "-XX:TieredStopAtLevel=1",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
]
BRIEF_JAVA = ["-Xms512m", "-Xmx1g", "-XX:+UseSerialGC", *QUICK_START]
NEO4J_CONF = """
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:{port}
server.bolt.advertised_address=127.0.0.1:{port}
server.http.enabled=false
server.memory.pagecache.size={cache}
db.tx_log.preallocate=false
dbms.usage_report.enabled=false
dbms.security.auth_enabled=true
"""


class NotInstalledError(Exception):
    pass


def program(name):
    if not (path := shutil.which(name)):
        raise NotInstalledError(f"{name} is not installed")
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running(command, is_ready, seconds=180, stop=signal.SIGTERM, **options):
    """Runs a server until the block ends. `is_ready` raises for as long as it is not."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, **options)
        try:
            deadline = time.monotonic() + seconds
            while True:
                try:
                    is_ready()
                    break
                except Exception as error:
                    if process.poll() is not None or time.monotonic() > deadline:
                        log.seek(0)
                        output = log.read().decode(errors="replace")[-4000:]
                        raise RuntimeError(f"{command[0]} did not start:\n{output}") from error
                    time.sleep(0.2)
            yield process
        finally:
            process.send_signal(stop)
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


class Service(dict):
    """A running server, as the settings that point at it."""

    def __init__(self, settings, start, stack):
        super().__init__(settings)
        self._start, self._stack = start, stack
        self._process = stack.enter_context(start())

    @contextmanager
    def killed(self):
        """It dies at once, and comes back with its files and port when the block ends."""
        self._process.kill()
        self._process.wait()
        try:
            yield
        finally:
            self._process = self._stack.enter_context(self._start())


def neo4j_jars():
    jars = CACHE / f"neo4j-{NEO4J_VERSION}"
    if not jars.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as draft:
            Path(draft, "pom.xml").write_text(POM)
            goal = ["dependency:copy-dependencies", "-DoutputDirectory=jars"]
            subprocess.run(
                [program("mvn"), "-B", "-q", *goal], cwd=draft, stdout=sys.stderr, check=True
            )
            Path(draft, "jars").rename(jars)
    return jars


def neo4j_command(home, java_options):
    java = [program("java"), *java_options, "-cp", f"{neo4j_jars()}/*"]
    folders = [f"--home-dir={home}", f"--config-dir={home}"]
    return [*java, "org.neo4j.server.CommunityEntryPoint", *folders]


@contextmanager
def neo4j_server(home=None, brief=True):
    """Yields the settings that point at it. A `home` folder keeps its graph for another run.

    A `brief` one starts sooner, and lacks the optimising compiler and the memory of a real server.
    """
    port = free_port()
    uri = f"bolt://127.0.0.1:{port}"

    def is_ready():
        has_password = secret.exists()
        auth = "neo4j", password if has_password else "neo4j"
        with neo4j.GraphDatabase.driver(uri, auth=auth) as driver:
            with driver.session(database="neo4j" if has_password else "system") as session:
                change = "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $password"
                session.run("RETURN 1" if has_password else change, password=password).consume()
            secret.write_text(password)

    stop = signal.SIGTERM if home else signal.SIGKILL  # a clean end takes seconds
    with ExitStack() as stack:
        home = home or stack.enter_context(tempfile.TemporaryDirectory())
        secret = Path(home, "password")
        password = secret.read_text() if secret.exists() else secrets.token_hex(12)
        Path(home, "neo4j.conf").write_text(
            NEO4J_CONF.format(port=port, cache="256m" if brief else "3g")
        )
        java = BRIEF_JAVA if brief else ["-Xms2g", "-Xmx2g", "-XX:+UseParallelGC"]
        command = neo4j_command(home, java)
        settings = {"KG_NEO4J_URI": uri, "KG_NEO4J_USER": "neo4j", "KG_NEO4J_PASSWORD": password}
        yield Service(settings, lambda: running(command, is_ready, stop=stop), stack)


@contextmanager
def redis_server():
    """Yields the settings that point at it."""
    port = free_port()
    url = f"redis://127.0.0.1:{port}/0"
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with (
        tempfile.TemporaryDirectory() as home,
        redis.Redis.from_url(url) as client,
        ExitStack() as stack,
    ):
        command += ["--dir", home, "--appendonly", "yes"]
        yield Service({"KG_BROKER_URL": url}, lambda: running(command, client.ping), stack)


def main(arguments):
    command = arguments[1:] if arguments[:1] == ["--"] else arguments
    if not command:
        print(__doc__, file=sys.stderr)
        return 2
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the servers are stopped
    try:
        with redis_server() as broker, neo4j_server(brief=False) as store:
            status = subprocess.call(command, env={**os.environ, **broker, **store})
            return 128 - status if status < 0 else status
    except (NotInstalledError, FileNotFoundError) as error:
        print(error, file=sys.stderr)
        return 127


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
