"""`kg worker`, with faults where a test asks for them: `python faulty.py FOLDER [OPTION...]`.

A stage waits, and says so with a file `<stage>-<pid>`, for as long as FOLDER has `hold-<stage>`.
A document that has the word in POISONS for a stage kills its process there, or raises.
"""

import os
import signal
import sys
import time
from pathlib import Path

POISONS = {"read": "砒霜", "extract": "鹤顶红", "write": "断肠草"}


def sabotage(owner, name, stage, folder, text_of):
    real = getattr(owner, name)

    def faulty(*arguments):
        if (folder / f"hold-{stage}").exists():
            (folder / f"{stage}-{os.getpid()}").touch()
            while (folder / f"hold-{stage}").exists():
                time.sleep(0.05)
        if POISONS[stage] in (text := text_of(*arguments)):
            if stage == "write":
                raise ValueError(text)
            os.kill(os.getpid(), signal.SIGKILL)
        return real(*arguments)

    setattr(owner, name, faulty)


def main(folder, *options):
    from graph import writing
    from kg_builder import cli, outages
    from kg_builder.pipeline import Pipeline
    from workers import app, stages

    def text(documents):
        return "".join(document.text for document in documents)

    folder = Path(folder)
    app._ROUND_SECONDS, outages._LONGEST_PAUSE = 0.2, 1.0
    sabotage(stages, "read_bytes", "read", folder, lambda _, data, *more: data.decode())
    sabotage(Pipeline, "extract", "extract", folder, lambda _, documents: text(documents))
    sabotage(writing, "write", "write", folder, lambda _, __, documents, *more: text(documents))
    cli.main(["worker", *options])


if __name__ == "__main__":
    main(*sys.argv[1:])
