"""Threads and pages are where the program says, as a real kernel with four nodes sees it."""

import pytest

from fake_machine import Gpu, Machine
from numa_guest import Node, observe_in_guest

pytestmark = pytest.mark.opt_in("qemu")

SIZE = 16 << 20
NODES = [Node("0-1", 768), Node("2-3", 768), Node("4-5", 0), Node(None, 256)]
ONE_SIZE = ["--min-size", SIZE, "--max-size", SIZE, "-i", 20]
RUNS = {
    "topology": ([], ["topology"]),
    "default": ([], ONE_SIZE),
    "far-core": ([], [*ONE_SIZE, "-c", 1]),
    "node-without-cpus": ([], [*ONE_SIZE, "-c", 3, "--memory-node", 3]),
    "node-without-memory": ([], [*ONE_SIZE, "-c", 5]),
    "granted-far": (["taskset", "-c", "0,1"], ONE_SIZE),
    "matrix": ([], ["matrix", *ONE_SIZE]),
    "matrix-in-cpuset": (["confined", "cpuset.cpus=0-1", "cpuset.mems=0,3", "--"],
                         ["matrix", *ONE_SIZE]),
}


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    return observe_in_guest(tmp_path_factory.mktemp("guest"), NODES, Machine(Gpu(node=1)), RUNS)


def remote_memory_findings(observation):
    return [each for each in observation.document["findings"] if each["code"] == "remote-memory"]


def test_topology_shows_the_nodes_as_booted(guest):
    document = guest["topology"].document
    assert [(node["cores"], node["memory_allowed"]) for node in document["host"]["nodes"]] == [
        ([0, 1], True), ([2, 3], True), ([4, 5], False), ([], True)]
    assert document["gpus"][0]["near_cores"] == [2, 3]


@pytest.mark.parametrize("name, cores, node, warnings", [
    ("default", {2, 3}, 1, 0),
    ("far-core", {1}, 0, 0),
    ("node-without-cpus", {3}, 3, 0),
    ("granted-far", {0, 1}, 0, 1),
])
def test_thread_and_pages_are_where_the_result_says(guest, name, cores, node, warnings):
    (result,) = guest[name].document["results"]
    assert result["core"] in cores and result["memory_node"] == node and result["verified"]
    assert result["core"] in guest[name].cores_with_a_bound_thread()
    assert guest[name].nodes_of_bound_buffers(SIZE) == {node: {node}}
    assert len(remote_memory_findings(guest[name])) == warnings


def test_a_core_on_a_node_without_memory_borrows_some(guest):
    (result,) = guest["node-without-memory"].document["results"]
    assert result["core"] == 5 and result["memory_node"] in (0, 1, 3) and result["verified"]
    assert 5 in guest["node-without-memory"].cores_with_a_bound_thread()


def test_matrix_feeds_the_gpu_from_every_node_with_memory(guest):
    results = guest["matrix"].document["results"]
    assert {result["memory_node"] for result in results} == {0, 1, 3}
    assert guest["matrix"].nodes_of_bound_buffers(SIZE) == {0: {0}, 1: {1}, 3: {3}}
    assert {result["core"] for result in results} <= guest["matrix"].cores_with_a_bound_thread()
    assert not remote_memory_findings(guest["matrix"])


def test_matrix_keeps_to_the_cores_and_nodes_of_its_cpuset(guest):
    results = guest["matrix-in-cpuset"].document["results"]
    assert {result["memory_node"] for result in results} == {0, 3}
    assert {result["core"] for result in results} <= {0, 1}
    assert guest["matrix-in-cpuset"].nodes_of_bound_buffers(SIZE) == {0: {0}, 3: {3}}


def test_a_size_near_a_cgroups_limit_runs_or_is_refused_and_is_never_killed(tmp_path):
    # On the CPU device, both buffers count against the limit.
    runs = {f"{size}M": (["confined", "memory.max=200M", "--"],
                         ["--min-size", f"{size}M", "-s", 1, "-i", 1]) for size in (40, 88, 128)}
    guest = observe_in_guest(tmp_path, [Node("0-1", 1024)], Machine(), runs)
    assert [run.status for run in guest.values()] == [0, 2, 2]
    assert "the cgroup" in guest["88M"].stderr
