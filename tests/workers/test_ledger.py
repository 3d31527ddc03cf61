from contextlib import closing
from dataclasses import replace

import pytest

from kg_builder.ledger import READ, WRITE, Entry, Ledger, Outcome


def test_a_table_is_done_a_share_at_a_time(broker):
    with closing(Ledger(broker["KG_BROKER_URL"])) as ledger:
        own = replace(ledger.open("job", "{}", lease=60), rank=1)
        ledger.extend(own, Entry(READ, b"table"), 1, {"files": 1})
        ledger.finish(own, Outcome())
        ledger.finish(*ledger.take(READ), Outcome([Entry(WRITE, b"rows")] * 3))
        for _ in range(2):
            ledger.finish(*ledger.take(WRITE), Outcome())
        job = ledger.job("job")
        assert (job.running, job.counts["files_done"]) == (True, 0)
        assert job.seconds_left == pytest.approx(job.seconds / 2, abs=1e-3)

        (last,) = ledger.take(WRITE)
        assert [ledger.finish(last, Outcome()) for _ in range(2)] == [True, False]
        job = ledger.job("job")
        assert (job.running, job.counts["files_done"], job.counts["bytes"]) == (False, 1, 0)


def test_small_tasks_fill_a_batch_and_a_suspect_comes_alone(broker):
    with closing(Ledger(broker["KG_BROKER_URL"])) as ledger:
        own = ledger.open("other", "{}", lease=60)
        for rank, tries in enumerate([0, 0, 0, 0, 1, 0], 1):
            ledger.extend(replace(own, rank=rank), Entry("gpu", b"-", 40, tries), 1, {"files": 6})
        taken = [[task.rank for task in ledger.take("gpu", 100)] for _ in range(5)]
        assert taken == [[1, 2, 3], [4], [5], [6], []]


def test_a_small_job_passes_a_long_table_which_is_read_no_further(broker, monkeypatch):
    monkeypatch.setattr("kg_builder.ledger.READ_AHEAD", 10)
    with closing(Ledger(broker["KG_BROKER_URL"])) as ledger:

        def queue(job, files):
            own = ledger.open(job, "{}", lease=60)
            for rank in range(1, files + 1):
                ledger.extend(replace(own, rank=rank), Entry(READ, b"-"), 1, {"files": files})

        queue("large", 8)
        ledger.finish(*ledger.take(READ), Outcome([Entry("model", b"rows")] * 50))
        assert [len(ledger.take(READ)) for _ in range(4)] == [1, 1, 1, 0]
        queue("small", 1)
        (task,) = ledger.take(READ)
        ledger.finish(task, Outcome([Entry("model", b"page")]))
        assert "small" in [ledger.take("model")[0].job for _ in range(2)]
