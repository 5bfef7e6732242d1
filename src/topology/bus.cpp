#include <fmt/core.h>

#include <algorithm>

#include "model/errors.hpp"
#include "topology/link_reader.hpp"
#include "topology/matching.hpp"
#include "topology/names.hpp"
#include "topology/sysfs_values.hpp"
#include "topology/topology.hpp"
#include "topology/unavailable_reason.hpp"

namespace pcie_bandwidth::topology {
namespace {

std::vector<CoreId> cores_near(const std::vector<Node>& nodes, std::optional<NodeId> id) {
  const auto has_cores = [](const Node& node) { return !node.cores.empty(); };
  const auto near = std::ranges::count_if(nodes, has_cores) == 1
                        ? std::ranges::find_if(nodes, has_cores)
                        : std::ranges::find(nodes, id, &Node::id);
  return near == nodes.end() ? std::vector<CoreId>{} : near->cores;
}

class SysfsBus final : public Bus {
 public:
  SysfsBus(const Path& root, std::vector<Node> nodes) : sysfs_(root), nodes_(std::move(nodes)) {}

  std::vector<Gpu> survey(std::vector<Gpu> offered) const override {
    std::vector<BusCard> cards = sysfs_.cards();
    settle_addresses(offered, cards);
    std::erase_if(cards, [&](const BusCard& card) {
      return std::ranges::any_of(offered, [&](const Gpu& gpu) { return could_be(gpu, card); });
    });
    for (Gpu& gpu : offered) describe(gpu);

    std::vector<Gpu> gpus = offered;
    const std::string database = cards.empty() ? "" : read_id_database();
    for (const BusCard& card : cards) {
      Gpu& gpu =
          gpus.emplace_back(Gpu{.name = name_from_entry(card.id, entry_of(card.id, database)),
                                .kind = card.kind,
                                .pci = card.address});
      describe(gpu);
      gpu.unavailable = explain_absence(clues_about(gpu, card.id.vendor, offered));
    }
    return gpus;
  }

  Link read_link(const PciAddress& gpu) const override { return links_.read(gpu); }

  std::optional<bool> busy(const PciAddress& gpu) const override {
    return links_.route_to(gpu).nvidia ? nvml_.busy(gpu) : sysfs_.has_compute_queues(gpu);
  }

 private:
  void describe(Gpu& gpu) const {
    PciVendor maker = maker_of(gpu);
    if (gpu.pci && !gpu.pci_ambiguous) {
      const auto& route = links_.route_to(*gpu.pci);
      const PciVendor on_bus = route.path.back().id.vendor;
      if (on_bus != PciVendor::unknown) maker = on_bus;
      add_bus_facts(gpu, route.path);
      if (maker == PciVendor::nvidia) add_nvidia_facts(gpu);
    }
    if (gpu.kind == GpuKind::integrated || gpu.kind == GpuKind::cpu) {
      gpu.attachment = Attachment::shared_memory;
    }
    gpu.near_cores = cores_near(nodes_, gpu.numa_node);
    identify(gpu, maker);
  }

  void add_bus_facts(Gpu& gpu, const PciPath& path) const {
    const Path folder = sysfs_.folder_of(*gpu.pci);
    attach(gpu, path, links_.read(*gpu.pci));
    gpu.numa_node = parse_node(read_text(folder / "numa_node"));
    gpu.slot = sysfs_.slot_of(path);
    gpu.serial = text_if_any(read_text(folder / "serial_number"));
    gpu.kernel_driver = sysfs_.driver_of(*gpu.pci);
    gpu.iommu = text_if_any(read_text(folder / "iommu_group/type"));
  }

  void add_nvidia_facts(Gpu& gpu) const {
    if (auto uuid = nvml_.uuid(*gpu.pci)) gpu.uuid = std::move(uuid);
    gpu.serial = nvml_.serial(*gpu.pci);
    if (nvml_.encrypts_transfers()) gpu.attachment = Attachment::encrypted;
    if (nvml_.uses_c2c(*gpu.pci)) gpu.attachment = Attachment::nvlink_c2c;
  }

  Clues clues_about(const Gpu& gpu, PciVendor maker, const std::vector<Gpu>& offered) const {
    Clues clues{.maker = maker, .kind = gpu.kind, .kernel_driver = gpu.kernel_driver};
    clues.runtime_works = std::ranges::any_of(offered, [&](const Gpu& other) {
      return other.kind != GpuKind::cpu && gpu.vendor && other.vendor == gpu.vendor;
    });
    clues.mig = maker == PciVendor::nvidia && nvml_.uses_mig(*gpu.pci);
    if (sysfs_.is_live()) clues.access = access_to("/", sysfs_.folder_of(*gpu.pci), clues);
    return clues;
  }

  Sysfs sysfs_;
  Nvml nvml_;
  LinkReader links_{sysfs_, nvml_};
  std::vector<Node> nodes_;
};

}  // namespace

std::shared_ptr<const Bus> open_bus(const std::filesystem::path& sysfs, std::vector<Node> nodes) {
  if (std::error_code error; !std::filesystem::is_directory(sysfs, error)) {
    throw BadRequest(fmt::format(
        "'{}' is not a directory; --sysfs takes one that is laid out like /sys", sysfs.string()));
  }
  return std::make_shared<SysfsBus>(sysfs, std::move(nodes));
}

}  // namespace pcie_bandwidth::topology
