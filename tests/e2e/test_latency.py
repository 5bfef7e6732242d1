"""`latency` on a link whose small copies take a known time."""

from common import DIRECTIONS, gpus, near


def test_blocking_copies_and_dependent_reads(measure):
    outcome = measure(gpus(2, latency=2e-3), "latency", "-i", "1")
    assert [each["kind"] for each in outcome.all("latencies", gpu=0, verified=True)] == [
        *DIRECTIONS, "host-read"]
    assert outcome.all("latencies", gpu=1) == []
    for direction in DIRECTIONS:
        latency = outcome.one("latencies", kind=direction)
        assert latency["median_ns"] == near(2e6)
        assert latency["minimum_ns"] <= latency["median_ns"] <= latency["p99_ns"]
    assert 0 < outcome.one("latencies", kind="host-read")["median_ns"] < 1e5


def test_the_cards_own_memory_is_not_reported_as_the_hosts(measure):
    outcome = measure(gpus(1, moves_host_buffers=True), "latency", "-i", "1")
    reads = outcome.one("latencies", kind="host-read")
    assert (reads["median_ns"], reads["problem"]["kind"]) == (None, "unsupported")
    assert outcome.one("latencies", kind="h2d")["verified"]
