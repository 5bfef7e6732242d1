#include "topology/memory_limit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "topology/sysfs_values.hpp"

namespace pcie_bandwidth::topology {
namespace {

using Limits = std::vector<MemoryLimit>;

struct CgroupVersion {
  std::string_view controller;  // as /proc/self/cgroup lists it
  std::string_view mount;
  std::string_view limit;
  std::string_view usage;
  std::array<std::string_view, 3> caches;  // in memory.stat
};

constexpr std::array cgroup_versions{
    CgroupVersion{":memory:",
                  "sys/fs/cgroup/memory",
                  "memory.limit_in_bytes",
                  "memory.usage_in_bytes",
                  {"total_active_file", "total_inactive_file", "total_swapcached"}},
    CgroupVersion{"0::",
                  "sys/fs/cgroup",
                  "memory.max",
                  "memory.current",
                  {"active_file", "inactive_file", "slab_reclaimable"}},
};

// Version 1 writes a number near 2^63 for "no limit".
constexpr std::uint64_t unlimited = std::uint64_t{1} << 62U;

std::uint64_t left_of(std::uint64_t whole, std::uint64_t used) {
  return whole - std::min(whole, used);
}

void add_cgroup(Limits& limits, const Path& group, const CgroupVersion& version) {
  const auto limit = parse_count(read_text(group / version.limit));
  if (!limit || *limit >= unlimited) return;
  auto used = parse_count(read_text(group / version.usage)).value_or(0);
  const auto statistics = read_text(group / "memory.stat");
  for (const auto cache : version.caches) {
    used = left_of(used, count_of(statistics, cache).value_or(0));
  }
  limits.push_back({Bytes(left_of(*limit, used)), "the cgroup"});
}

// Every ancestor's limit applies. A container may have its own group mounted as the top one.
void add_cgroups(Limits& limits, const Path& root) {
  const auto memberships = read_text(root / "proc/self/cgroup");
  for (const std::string_view line : lines_of(memberships)) {
    const auto slash = line.find('/');
    for (const CgroupVersion& version : cgroup_versions) {
      if (slash == std::string_view::npos || !line.substr(0, slash).ends_with(version.controller)) {
        continue;
      }
      Path group = root / version.mount;
      add_cgroup(limits, group, version);
      for (const Path& name : Path(line.substr(slash)).relative_path()) {
        add_cgroup(limits, group /= name, version);
      }
    }
  }
}

void add_ulimit(Limits& limits, const Path& root, std::string_view name, std::string_view usage,
                std::string holder) {
  const auto table = read_text(root / "proc/self/limits");
  const auto soft_and_hard = field_of(table, name).value_or("");
  const auto limit = parse_count(soft_and_hard.substr(0, soft_and_hard.find(' ')));
  if (!limit) return;
  const auto used = count_of(read_text(root / "proc/self/status"), usage).value_or(0);
  limits.push_back({Bytes(left_of(*limit, used)), std::move(holder)});
}

void add_node(Limits& limits, const Path& root, NodeId node) {
  const auto text =
      read_text(root / fmt::format("sys/devices/system/node/node{}/meminfo", number_of(node)));
  const auto count = [&](std::string_view key) {
    return count_of(text, fmt::format("Node {} {}", number_of(node), key));
  };
  auto available = count("MemFree");
  if (!available) return;
  for (const auto* cache : {"Active(file)", "Inactive(file)", "SReclaimable"}) {
    *available += count(cache).value_or(0);
  }
  limits.push_back({Bytes(*available), fmt::format("node {}", number_of(node))});
}

}  // namespace

std::optional<MemoryLimit> tightest_memory_limit(const Path& root, std::optional<NodeId> node) {
  Limits limits;
  if (const auto available = count_of(read_text(root / "proc/meminfo"), "MemAvailable")) {
    limits.push_back({Bytes(*available), "the host"});
  }
  add_cgroups(limits, root);
  add_ulimit(limits, root, "Max address space", "VmSize", "the address space limit (ulimit -v)");
  add_ulimit(limits, root, "Max data size", "VmData", "the data size limit (ulimit -d)");
  if (node) add_node(limits, root, *node);
  if (limits.empty()) return std::nullopt;
  return std::ranges::min(limits, {}, &MemoryLimit::available);
}

}  // namespace pcie_bandwidth::topology
