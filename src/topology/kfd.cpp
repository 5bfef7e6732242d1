#include "topology/kfd.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "topology/sysfs_values.hpp"

namespace pcie_bandwidth::topology {
namespace {

// A partition's number takes the place of the PCI function.
std::optional<PciAddress> card_of_node(const Path& node) {
  const auto properties = read_text(node / "properties");
  const auto location = count_of(properties, "location_id");
  if (!location || parse_count(read_text(node / "gpu_id")).value_or(0) == 0) return std::nullopt;
  return PciAddress{
      .domain = static_cast<std::uint32_t>(count_of(properties, "domain").value_or(0)),
      .bus = static_cast<std::uint8_t>(*location >> 8U),
      .device = static_cast<std::uint8_t>(*location / 8 % 32)};
}

std::optional<PeerLink> xgmi_link_in(const Path& folder, const Path& nodes) {
  constexpr std::uint64_t xgmi = 11;
  const auto properties = read_text(folder / "properties");
  const auto node_to = count_of(properties, "node_to");
  if (count_of(properties, "type") != xgmi || !node_to) return std::nullopt;
  const Path remote = nodes / std::to_string(*node_to);
  PeerLink link{.kind = PeerLinkKind::xgmi, .remote = card_of_node(remote)};
  if (const auto id = parse_count(read_text(remote / "gpu_id"))) {
    link.remote_kind = *id == 0 ? PeerLinkEnd::cpu : PeerLinkEnd::gpu;
  }
  if (const auto mb_s = count_of(properties, "max_bandwidth").value_or(0); mb_s > 0) {
    link.rate = Rate::from_gb_s(static_cast<double>(mb_s) / 1000);
  }
  return link;
}

}  // namespace

std::vector<Path> Kfd::nodes_at(const PciAddress& gpu) const {
  PciAddress card = gpu;
  card.function = 0;
  auto nodes = entries_of(root_ / "topology/nodes");
  std::erase_if(nodes, [&](const Path& node) { return card_of_node(node) != card; });
  return nodes;
}

std::optional<GpuUsers> Kfd::users(const PciAddress& gpu) const {
  std::vector<std::optional<std::uint64_t>> ids;
  for (const Path& node : nodes_at(gpu)) ids.push_back(parse_count(read_text(node / "gpu_id")));
  if (ids.empty() || !is_present(root_ / "proc")) return std::nullopt;
  const auto is_on_gpu = [&](const Path& queue) {
    return std::ranges::count(ids, parse_count(read_text(queue / "gpuid"))) > 0;
  };
  GpuUsers users;
  for (const Path& process : entries_of(root_ / "proc")) {
    const auto pid = parse_count(process.filename().string());
    if (pid && std::ranges::any_of(entries_of(process / "queues"), is_on_gpu)) {
      users = {users.count + 1, *pid};
    }
  }
  return users;
}

std::vector<PeerLink> Kfd::xgmi_links(const PciAddress& gpu) const {
  std::vector<PeerLink> links;
  for (const Path& node : nodes_at(gpu)) {
    for (const Path& folder : entries_of(node / "io_links")) {
      const auto link = xgmi_link_in(folder, node.parent_path());
      // Partitions are linked to each other, and each has a link to every partition of a peer.
      if (!link || link->remote == card_of_node(node)) continue;
      if (std::ranges::find(links, *link) == links.end()) links.push_back(*link);
    }
  }
  std::ranges::sort(links, {}, &PeerLink::remote);
  return links;
}

// ROCm numbers the GPU nodes that it may read, and refuses a UUID that several partitions share.
std::optional<std::string> Kfd::rocr_name(const PciAddress& gpu) const {
  const auto number_of_node = [](const Path& node) {
    return parse_count(node.filename().string());
  };
  const auto own = nodes_at(gpu);
  if (own.empty()) return std::nullopt;
  const auto id = count_of(read_text(own.front() / "properties"), "unique_id").value_or(0);
  if (id != 0 && own.size() == 1) return fmt::format("GPU-{:016x}", id);
  const auto first = number_of_node(std::ranges::min(own, {}, number_of_node));
  return std::to_string(std::ranges::count_if(
      entries_of(root_ / "topology/nodes"),
      [&](const Path& node) { return number_of_node(node) < first && card_of_node(node); }));
}

bool Kfd::counts_replays(const PciAddress& gpu) const {
  // gfx940, the first MI300. RDNA's numbers are higher still.
  constexpr std::uint64_t first_without_counter = 90400;
  return std::ranges::any_of(nodes_at(gpu), [](const Path& node) {
    const auto version = count_of(read_text(node / "properties"), "gfx_target_version").value_or(0);
    return version > 0 && version < first_without_counter;
  });
}

}  // namespace pcie_bandwidth::topology
