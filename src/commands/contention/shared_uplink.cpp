#include "commands/contention/shared_uplink.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "diagnose/findings/findings.hpp"
#include "diagnose/findings/wording.hpp"
#include "diagnose/link_thresholds.hpp"
#include "diagnose/max_link_mode.hpp"

namespace pcie_bandwidth::commands {

using namespace diagnose;

namespace {

bool is_below_hop(const Run& run, GpuIndex index, const Hop& hop) {
  const Gpu* const gpu = find_gpu(run, index);
  return gpu != nullptr && std::ranges::count(gpu->link.hops, hop.device, &Hop::device) > 0;
}

// A hop that the whole group crosses explains it if the group fills it, or if it sets exactly
// these GPUs apart from the rest. Of several, the one with fewest GPUs and then the slowest does.
std::optional<PciAddress> shared_hop(const Run& run, const Contention& contention,
                                     const SharingGroup& group) {
  const Gpu* const first = group.gpus.empty() ? nullptr : find_gpu(run, group.gpus.front());
  if (first == nullptr) return std::nullopt;
  const Hop* best = nullptr;
  std::size_t fewest = 0;
  for (const Hop& hop : first->link.hops) {
    const auto crosses = [&](GpuIndex gpu) { return is_below_hop(run, gpu, hop); };
    if (!std::ranges::all_of(group.gpus, crosses)) continue;
    const std::size_t below = std::ranges::count_if(contention.shares, crosses, &Share::gpu);
    const bool filled = hop.kind != HopKind::real || !hop.rate ||
                        group.capacity / *hop.rate >= link_threshold::filled_link;
    const bool sets_apart = below == group.gpus.size() && below < contention.shares.size();
    if (!filled && !sets_apart) continue;
    if (best == nullptr || below < fewest || (hop.rate && hop.rate <= best->rate)) best = &hop;
    fewest = below;
  }
  return best == nullptr ? std::nullopt : std::optional(best->device);
}

// The root complex that every GPU of the group is known to be under.
std::optional<std::string> shared_root_complex(const Run& run, const SharingGroup& group) {
  std::optional<std::string> shared;
  for (const GpuIndex index : group.gpus) {
    const Gpu* const gpu = find_gpu(run, index);
    if (gpu == nullptr || !gpu->root_complex || (shared && shared != gpu->root_complex)) {
      return std::nullopt;
    }
    shared = gpu->root_complex;
  }
  return shared;
}

// Whether a GPU outside the group uses the same memory, which is then not what the group shares.
bool memory_is_ruled_out(const Run& run, const SharingGroup& group, const Gpu& member) {
  return member.numa_node && std::ranges::any_of(run.gpus, [&](const Gpu& other) {
           return other.index && !other.failure && !other.skipped &&
                  other.numa_node == member.numa_node &&
                  std::ranges::count(group.gpus, other.index) == 0;
         });
}

struct Sharing {
  SharingGroup group;  // of either direction, by preference one that names its hop
  Sightings seen;
};

Finding finding_of(const Run& run, const Sharing& sharing) {
  const SharingGroup& group = sharing.group;
  Finding finding{.code = FindingCode::shared_uplink,
                  .gpus = group.gpus,
                  .device = group.device,
                  .message = fmt::format("GPUs {} slow each other: together they move {}. ",
                                         ranges_text(group.gpus), sharing.seen.text()),
                  .action =
                      "Put transfer-heavy jobs on GPUs from different groups, or run them one at a "
                      "time. That is for copies to and from the host: GPUs that copy directly to "
                      "each other can be better off in one group, which 'peers' tells."};
  const Gpu& gpu = *find_gpu(run, group.gpus.front());
  const auto root_complex = shared_root_complex(run, group);
  if (group.device) {
    const auto hop = std::ranges::find(gpu.link.hops, group.device, &Hop::device);
    finding.message +=
        fmt::format("They share the uplink of the {} at {}{}.",
                    hop->port_kind == PortKind::chipset ? "chipset" : "switch",
                    to_string(hop->device), hop->rate ? " (" + to_string(hop->mode) + ")" : "");
  } else if (group.host_limit) {
    const bool path_seen = !gpu.link.hops.empty() && port_is_known(gpu.link.hops.front());
    finding.message += fmt::format(
        "No shared link explains it, so the limit is on the host: its memory or the CPU's root "
        "complex{}{}.",
        root_complex ? " " + *root_complex : "",
        path_seen ? "" : ", or a switch that is hidden here");
    finding.action =
        "Check that every memory channel is populated, and give each GPU memory on its own NUMA "
        "node.";
  } else if (root_complex) {
    finding.message += fmt::format(
        "No shared link explains it, but they share the CPU's root complex {}{}.", *root_complex,
        memory_is_ruled_out(run, group, gpu) ? "" : ", and the memory of its NUMA node");
  } else {
    finding.message +=
        "The topology shows no link that explains it; they may share a hidden switch, a CPU "
        "socket or a NUMA node's memory.";
  }
  return sharing.seen.directed(std::move(finding));
}

}  // namespace

Contention with_shared_hops(const Run& run, Contention contention) {
  for (SharingGroup& group : contention.groups) {
    group.device = shared_hop(run, contention, group);
    group.host_limit = !group.device && group.gpus.size() == contention.shares.size();
  }
  return contention;
}

std::vector<Finding> find_shared_uplinks(const Run& run,
                                         const std::vector<Contention>& contentions) {
  std::vector<Sharing> sharings;
  for (const Contention& contention : contentions) {
    for (const SharingGroup& group : contention.groups) {
      auto known = std::ranges::find_if(sharings, [&](const Sharing& sharing) {
        return std::ranges::is_permutation(sharing.group.gpus, group.gpus);
      });
      if (known == sharings.end()) known = sharings.insert(known, {group});
      if (!known->group.device && group.device) known->group = group;
      known->seen.add(
          contention.direction,
          fmt::format("{} of a possible {}", gb_s_text(group.capacity), to_string(group.demand)));
    }
  }
  std::vector<Finding> findings;
  findings.reserve(sharings.size());
  for (const Sharing& sharing : sharings) findings.push_back(finding_of(run, sharing));
  return findings;
}

}  // namespace pcie_bandwidth::commands
