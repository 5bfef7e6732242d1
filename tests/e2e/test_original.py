"""The command lines and the output of AMD's MultiGPUBandwidthTest."""

import re

from common import CORES, MIB, SMALL, gpus, listed, near

from fake_machine import Gpu, Machine


def test_no_options_at_all(run):
    outcome = run(Machine())
    assert outcome.status == 0, outcome
    assert "256 MiB" in outcome.stdout and "512 MiB" in outcome.stdout
    assert outcome.counters("bytes")["0 h2d own"] >= 10 * (256 + 512) * MIB


def test_eight_gpus_paired_with_cores(measure):
    cores = (CORES * 8)[:8]
    outcome = measure(gpus(8), "-g", "0,1,2,3,4,5,6,7", "-c", listed(cores), "-i", "2",
                      "--min-size", "256K")
    assert [result["core"] for result in outcome.all("results", size_bytes=MIB // 2)] == cores


def test_the_long_option_names(measure):
    outcome = measure(gpus(2), "--gpu_list", "1, 0", "--cores", listed(CORES[:1] * 2),
                      "--iterations", "4", "--pinned", "0", "--sizes", "3", "--min-size", "64kb")
    assert [gpu["index"] for gpu in outcome.json["gpus"]] == [1, 0]
    assert len(outcome.json["results"]) == 6
    for result in outcome.json["results"]:
        assert (result["memory"], len(result["samples_gb_s"])) == ("pageable", 4)


def test_legacy_output_has_positions_decimal_buses_and_binary_rates(run):
    machine = Machine(Gpu(0.1, name="Card A"), Gpu(0.2, name="Card B"))
    outcome = run(machine, *SMALL, "-g", "1,0", "-f", "legacy")
    shape = re.fullmatch(
        "GPU: 0 Name: Card B PCIe: 130\nGPU: 1 Name: Card A PCIe: 129\nSize\t GPU\t Bandwidth\n"
        r"1 MB\t 0\t (0\.\d{6}) GB/s\n1 MB\t 1\t (0\.\d{6}) GB/s\n", outcome.stdout)
    assert shape, outcome
    assert [float(rate) for rate in shape.groups()] == near([0.2e9 / 2**30, 0.1e9 / 2**30])
