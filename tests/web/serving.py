"""`kg serve` as a user runs it."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]


@contextmanager
def kg_serve(*arguments):
    """Yields the process, on a free port unless one is given. Its stderr is a pipe."""
    command = [sys.executable, "-m", "kg_builder", "serve", "--port=0", *map(str, arguments)]
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"}
    with subprocess.Popen(
        command, env=environment, stderr=subprocess.PIPE, encoding="utf-8"
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def address(process):
    line = process.stderr.readline()
    assert line.startswith("Serving on "), line + process.stderr.read()
    return line.split()[2]
