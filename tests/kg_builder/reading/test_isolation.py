import signal
import subprocess
import sys
from pathlib import Path

import pytest

from kg_builder.errors import UnreadableError
from kg_builder.reading.isolation import run_isolated
from tests.kg_builder.reading.samples import read

TEXT = "肺炎可致发热。"


@pytest.mark.parametrize(
    ("function", "argument", "seconds", "cause"),
    [("signal:raise_signal", signal.SIGKILL, 60, "crashed"), ("time:sleep", 60, 0.5, "stopped")],
)
def test_a_crash_or_a_hang_costs_one_document(
    function: str, argument: int, seconds: float, cause: str
) -> None:
    with pytest.raises(UnreadableError, match=cause):
        run_isolated(function, argument, seconds=seconds)
    assert read("a.html", TEXT) == [TEXT]


def test_the_child_is_reused_after_an_error() -> None:
    whoami = ("builtins:eval", "[__import__('os').getpid()]")
    before = run_isolated(*whoami)
    with pytest.raises(UnreadableError, match="damaged"):
        run_isolated("builtins:int", "x")
    assert run_isolated(*whoami) == before


def test_a_script_without_a_main_guard_runs_once(tmp_path: Path) -> None:
    script = tmp_path / "script.py"
    script.write_text(
        f"import sys; sys.path[:] = {sys.path!r}\n"
        "from kg_builder.reading import read_bytes\n"
        "print(next(read_bytes('a.html', b'<p>fever')).document.text)"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "fever\n"
