import shlex

import pytest

from fake_machine import SOURCE, Gpu, Link, Machine, Switch

EXPORT = SOURCE / "tests" / "topology" / "two_sockets.xml"


def test_lists_every_hop_and_moves_no_data(measure):
    machine = Machine(Switch(Gpu(link=Link("4x16")), link=Link("4x8")),
                      Gpu(vendor="amd", link=Link("4x2")))
    outcome = measure(machine, "topology")
    below_switch, amd = (outcome.one("gpus", pci=address)["link"] for address in outcome.addresses)
    assert [hop["width"] for hop in below_switch["hops"]] == [8, 16]
    assert (below_switch["width"], below_switch["device"]) == (8, below_switch["hops"][0]["device"])
    assert [hop["kind"] for hop in amd["hops"]] == ["real", "inside-card"]
    assert (amd["generation"], amd["width"]) == (4, 2)
    assert outcome.json["results"] == [] and outcome.json["verdict"] is None


def test_an_idle_link_is_shown_and_explained(run):
    outcome = run(Machine(Gpu(link=Link("1x16", card="4x16"))), "topology")
    assert outcome.status == 0
    assert "Gen1 x16" in outcome.stdout and "idle links slow down" in outcome.stdout.lower()
    assert "link-degraded" not in outcome.stdout


def test_old_error_counts_are_not_reported(measure):
    outcome = measure(Machine(Gpu(link=Link(errors=5000))), "topology")
    (hop,) = outcome.json["gpus"][0]["link"]["hops"]
    assert hop["has_error_counters"] and not any(counter["count"] for counter in hop["errors"])
    assert outcome.json["findings"] == []


def test_its_last_line_is_a_command_that_works(run, measure):
    machine = Machine(Gpu(), Gpu())
    program, *arguments = shlex.split(run(machine, "topology").stdout.splitlines()[-1])
    assert program == "PCIeBandwidth" and arguments[::2] == ["-g", "-c"]
    outcome = measure(machine, *arguments, "--min-size", "1M", "-s", 1, "-i", 2)
    assert [result["gpu"] for result in outcome.json["results"]] == [0, 1]


def test_works_without_any_opencl_driver(measure):
    machine = Machine(Gpu(kernel_driver=False), Gpu(kernel_driver="vfio-pci"),
                      other_devices=[("1a03:2000", 0x030000), ("1da3:1020", 0x120000)])
    outcome = measure(machine, "topology", runtimes=(), layer=False)
    assert sorted((gpu["index"], gpu["absence"]["cause"]) for gpu in outcome.json["gpus"]) == [
        (None, "kept-for-vm"), (None, "no-kernel-driver"), (None, "not-a-gpu")]
    assert outcome.alarms() == [("gpu-missing", "warn")]


@pytest.mark.parametrize("gpu, env, cause", [
    (Gpu(in_opencl=False), {}, "no-runtime"),
    (Gpu(in_opencl=False), {"CUDA_VISIBLE_DEVICES": "0"}, "hidden-by-variable"),
    (Gpu(in_opencl=False, nvml={"MigMode": 1}), {}, "mig"),
])
def test_says_why_opencl_lacks_a_gpu(measure, gpu, env, cause):
    outcome = measure(Machine(Gpu(), gpu), "topology", env=env)
    assert outcome.one("gpus", index=None)["absence"]["cause"] == cause


def test_nvml_fills_in_what_sysfs_hides(measure):
    answers = {"CurrPcieLinkGeneration": 4, "CurrPcieLinkWidth": 16, "MaxPcieLinkGeneration": 4,
               "MaxPcieLinkWidth": 16, "GpuMaxPcieLinkGeneration": 5}
    outcome = measure(Machine(Gpu(link=None, nvml=answers), hidden=True), "topology")
    (gpu,) = outcome.json["gpus"]
    assert (gpu["link"]["generation"], gpu["link"]["width"]) == (4, 16)
    assert gpu["uuid"].startswith("GPU-") and gpu["serial"]
    assert "Gen5 x16" in outcome.finding("narrow-slot")["message"]


def test_sysfs_outranks_nvml(measure):
    outcome = measure(Machine(Gpu(link=Link("3x8"), nvml={"CurrPcieLinkWidth": 16})), "topology")
    assert outcome.json["gpus"][0]["link"]["width"] == 8


def test_nvml_tells_a_grace_system_apart(measure):
    outcome = measure(Machine(Gpu(nvml={"C2cModeInfoV": 1})), "topology")
    assert outcome.json["gpus"][0]["attachment"] == "nvlink-c2c"


def test_describes_an_export_and_not_this_machine(measure):
    outcome = measure(Machine(Gpu()), "topology", "--hwloc-xml", EXPORT)
    assert outcome.json["host"]["name"] == "made-up"
    assert [(gpu["pci"], gpu["numa_node"], gpu["link"]["rate_gb_s"])
            for gpu in outcome.json["gpus"]] == [("0000:01:00.0", 0, 2), ("0000:83:00.0", 1, 1)]
    assert outcome.json["findings"] == []


@pytest.mark.parametrize("old, new", [
    ('version="2.0"', 'version="3.0"'), ("</topology>", ""), ("complete_cpuset", "other")])
def test_a_bad_export_is_refused_by_name(run, tmp_path, old, new):
    (tmp_path / "theirs.xml").write_text(EXPORT.read_text().replace(old, new))
    outcome = run(Machine(), "topology", "--hwloc-xml", "theirs.xml")
    assert outcome.status == 2 and outcome.stdout == ""
    assert "theirs.xml" in outcome.stderr and len(outcome.stderr.splitlines()) == 1
