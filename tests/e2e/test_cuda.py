"""The scenarios of other files in which the runtime matters, now through CUDA."""

import pytest
from common import BRIEF, SMALL, gpus

from fake_machine import Fail, Gpu, Hang, Machine

# pytest collects what a file imports, and gives it this file's `api`.
from test_check import (  # noqa: F401
    test_a_link_that_wakes_under_load_passes,
    test_the_last_copy_to_each_stretch_is_verified,
)
from test_latency import test_blocking_copies_and_dependent_reads  # noqa: F401
from test_lost_gpus import (  # noqa: F401
    test_a_hang_while_finding_gpus,
    test_a_hang_while_letting_go_loses_no_result,
    test_corruption_names_its_direction_offset_and_bytes,
    test_in_set_up_or_verification,
    test_what_the_warm_up_left_behind_cannot_pass,
)
from test_measure import (  # noqa: F401
    test_both_directions_really_overlap,
    test_host_memory_is_aligned_and_filled,
    test_sizes_double_from_one_byte_and_the_knees_are_found,
    test_slowness_that_was_asked_for_raises_no_alarm,
    test_the_first_gpu_reads_its_true_rate_each_way,
    test_the_pinning_reported_is_the_one_used,
    test_unequal_shares_of_an_uplink_and_a_simultaneous_total,
)
from test_soak import (  # noqa: F401
    test_one_flipped_bit_among_hundreds_of_transfers,
    test_stale_data_cannot_pass,
)
from test_tune import test_the_advice_matches_the_machine  # noqa: F401


@pytest.fixture
def api():
    return "cuda"


@pytest.mark.parametrize("command", [command for command in BRIEF if command != "tune"])
def test_every_command_uses_cuda_alone_and_releases_every_handle(measure, command):
    outcome = measure(gpus(2), *BRIEF[command], "-g", "all")
    records = outcome.json["results"] + outcome.json["latencies"]
    assert records and all(record["verified"] for record in records)
    assert {gpu["api"] for gpu in outcome.json["gpus"]} == {"cuda"}
    assert outcome.ledger["call cuDevicePrimaryCtxRetain"] == 2
    assert outcome.counters("live") == {}
    assert [call for call in outcome.counters("call") if call.startswith("cl")] == []


@pytest.mark.parametrize("fault, code", [
    (Fail("cuStreamSynchronize", nth=4, error=719), "gpu-lost"),
    (Hang("cuStreamSynchronize", nth=4), "gpu-hung")])
def test_the_other_gpu_goes_on(measure, fault, code):
    outcome = measure(Machine(Gpu(faults=[fault]), Gpu()), *SMALL, "-g", "0,1", "--timeout", "1",
                      status=1)
    assert outcome.finding(code)["gpus"] == [0]
    assert outcome.one("results", gpu=1)["verified"]
