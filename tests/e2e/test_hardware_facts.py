"""What is planted in sysfs and NVML comes out in the result."""

import pytest

from fake_machine import Gpu, Link, Machine, Switch
from fake_machine.hardware import (
    ERROR_FIELDS, NVSWITCH, Config, driver_fault, fabric, having, newer_libraries,
    pcie_errors)


def only_hop(outcome):
    (hop,) = outcome.json["gpus"][0]["link"]["hops"]
    return hop


def test_a_vm_without_aer_has_nvmls_counters(measure):
    gpu = Gpu(link=Link(errors=None), nvml=pcie_errors(**ERROR_FIELDS))
    counters = only_hop(measure(Machine(gpu, hidden=True), "topology"))["errors"]
    assert {each["kind"].replace("-", "_"): each["total"] for each in counters} == ERROR_FIELDS


def test_a_counter_that_aer_has_too_is_listed_once(measure):
    hop = only_hop(measure(Machine(Gpu(link=Link(errors=5), nvml=pcie_errors())), "topology"))
    assert [each["total"] for each in hop["errors"]
            if (each["device"], each["kind"]) == (hop["device"], "correctable")] == [5]


def test_aer_that_the_firmware_keeps_is_no_counter(measure):
    gpu = having(Gpu(nvml=None), firmware_first=True)
    assert not only_hop(measure(Machine(gpu), "topology"))["has_error_counters"]


def test_configuration_space_is_read_where_it_may_be(measure):
    gpu = having(Gpu(), config=Config(payload=128, aspm=True), iommu="DMA-FQ", bar=1 << 35,
                 port_config=Config(payload_limit=512, target_generation=2, acs=True))
    switch = having(Switch(gpu), config=Config(privileged=False))
    (found,) = measure(Machine(switch), "topology").json["gpus"]
    uplink, own = (hop["settings"] for hop in found["link"]["hops"])
    assert set(uplink.values()) == {None}
    assert own == {"payload_bytes": 128, "payload_limit_bytes": 256, "read_request_bytes": 512,
                   "target_generation": 2, "aspm": True, "acs_redirects": True}
    assert (found["iommu_mode"], found["bar_size_bytes"], found["root_complex"]) == (
        "translating", 1 << 35, "pci0000:00")


def test_the_hosts_model_comes_from_the_same_sysfs(measure):
    names = {"class/dmi/id/sys_vendor": "Maker", "class/dmi/id/product_name": "Box"}
    outcome = measure(having(Machine(Gpu()), files=names), "topology")
    assert outcome.json["host"]["model"] == "Maker Box"


def test_each_card_has_its_vbios_and_part_number(measure):
    nvidia = Gpu(nvml={"VbiosVersion": "96.00.74.00.01", "BoardPartNumber": "900-21010-0000-000"})
    amd = having(Gpu(vendor="amd"), files={"vbios_version": "113-D673", "product_number": "102-D"})
    gpus = measure(Machine(nvidia, amd), "topology").json["gpus"]
    assert [(gpu["vbios"], gpu["part_number"]) for gpu in gpus] == [
        ("96.00.74.00.01", "900-21010-0000-000"), ("113-D673", "102-D")]


@pytest.mark.parametrize("answers, attachment", [
    ({"MultiGpuMode": 1}, "encrypted"), ({"MultiGpuMode": 0}, "pcie"),
    ({"MultiGpuMode": 0, "ConfComputeFeature": 1}, "encrypted")])
def test_protected_pcie_is_encrypted(measure, answers, attachment):
    outcome = measure(Machine(Gpu(nvml=answers)), "topology")
    assert outcome.json["gpus"][0]["attachment"] == attachment


@pytest.mark.parametrize("link, card, slot", [(None, None, None), (Link("4x8", "4x16"), 16, 8)])
def test_nvmls_widest_link_is_of_card_and_slot_together(measure, link, card, slot):
    gpu = Gpu(link=link, nvml={"MaxPcieLinkWidth": 8})
    hop = only_hop(measure(Machine(gpu, hidden=True), "topology"))
    assert (hop["device_limit"]["width"], hop["port_limit"]["width"]) == (card, slot)


def absences(run, machine, **options):
    gpus = run(machine, "topology", "-f", "json", runtimes=(), layer=False, **options).json["gpus"]
    return [gpu["absence"] for gpu in gpus]


def test_says_what_keeps_each_card_away(run):
    machine = Machine(
        having(Gpu(), off_bus=True), Gpu(nvml=driver_fault("lost")),
        Gpu(nvml=driver_fault("insufficient-power")), Gpu(nvml=driver_fault("interrupts")),
        Gpu(nvml=fabric("in-progress")), Gpu(),
        having(Gpu(vendor="intel", kernel_driver="xe"), bar=256 << 20), other_devices=[NVSWITCH])
    found = absences(run, machine)
    assert [each["fault"] for each in found] == [
        "off-bus", "off-bus", "insufficient-power", "interrupts", "fabric-manager",
        "fabric-manager", "small-bar"]
    assert not any("nstall" in each["remedy"] for each in found)


def test_a_fabric_that_is_ready_is_not_blamed(run):
    (absence,) = absences(run, Machine(Gpu(nvml=fabric("ready")), other_devices=[NVSWITCH]))
    assert absence["fault"] is None


def test_names_both_versions_that_differ(run):
    machine = having(Machine(Gpu(nvml=newer_libraries("580.65.06"))),
                     files={"module/nvidia/version": "570.86.15"})
    (absence,) = absences(run, machine)
    assert absence["reason"] == (
        "NVIDIA's kernel module is version 570.86.15, but its libraries are version 580.65.06")
    assert "Reboot" in absence["remedy"]


def test_names_a_limit_of_the_process(run):
    (absence,) = absences(run, Machine(Gpu()), wrapper=("prlimit", "--nofile=16"))
    assert absence["fault"] == "process-limit" and "16 open files" in absence["reason"]
