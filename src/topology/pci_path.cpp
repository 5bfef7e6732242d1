#include "topology/pci_path.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

namespace pcie_bandwidth::topology {
namespace {

using enum PciVendor;

bool is_one_of(PciId id, PciVendor vendor, std::initializer_list<std::uint16_t> devices) {
  return id.vendor == vendor && std::ranges::find(devices, id.device) != devices.end();
}

bool is_emulated(const PciDevice& bridge) {
  const PciId id = bridge.id;
  // QEMU also poses as an Intel root port and a Texas Instruments switch.
  return bridge.emulated || id.vendor == qemu || id.vendor == vmware || id.vendor == microsoft ||
         is_one_of(id, intel, {0x3420}) || is_one_of(id, texas_instruments, {0x8232, 0x8233});
}

// The upstream ports of AMD's X570, and of its 300 to 600 series.
bool is_chipset_uplink(PciId id) {
  return is_one_of(id, amd_chipsets, {0x57ad, 0x43b0, 0x43b1, 0x43b2, 0x43c6, 0x43e9, 0x43f4});
}

// Intel's bridges for Thunderbolt 2 to 5, and ASMedia's for USB4 docks.
bool is_thunderbolt_bridge(PciId id) {
  return is_one_of(id, intel,
                   {0x0b26, 0x1133, 0x1136, 0x156b, 0x156d, 0x1576, 0x1578, 0x157e, 0x15c0, 0x15d3,
                    0x15da, 0x15e7, 0x15ea, 0x15ef, 0x5780, 0x5783, 0x5786, 0x57a4}) ||
         is_one_of(id, asmedia, {0x2463});
}

// Older kernels and some firmware mark nothing as removable.
bool is_tunnelled(const PciDevice& device) {
  return device.removable || is_thunderbolt_bridge(device.id);
}

bool is_card_switch(PciId upstream, PciId downstream, PciVendor card) {
  if (card == intel) {
    return upstream.vendor == intel && downstream.vendor == intel &&
           !is_thunderbolt_bridge(downstream);
  }
  // The upstream port of an Instinct has the chipsets' vendor, as both ports of a Vega 10 do.
  return card == amd && (upstream.vendor == amd || upstream.vendor == amd_chipsets) &&
         (downstream.vendor == amd || is_one_of(downstream, amd_chipsets, {0x1471}));
}

// The position of the device whose link leaves the card.
std::size_t top_of_card(const PciPath& path) {
  const PciVendor card = path.back().id.vendor;
  std::size_t top = path.size() - 1;
  while (top >= 2 && is_card_switch(path[top - 2].id, path[top - 1].id, card)) {
    top -= 2;
    if (card == intel) break;  // Intel's bridges further up belong to the board
  }
  return top;
}

// An Arc card that was passed to a VM without its switch still shows the link inside it.
bool shows_inner_link(const PciDevice& device) {
  return device.id.vendor == intel && device.limit == LinkMode{1, 1};
}

PortKind port_kind_of(const PciDevice& port, const PciDevice& device) {
  if (is_emulated(port)) return PortKind::emulated;
  return is_chipset_uplink(device.id) ? PortKind::chipset : PortKind::physical;
}

}  // namespace

bool may_compute(PciClass pci_class) {
  constexpr unsigned display = 0x03;
  return static_cast<unsigned>(pci_class) >> 8U == display || pci_class == PciClass::accelerator;
}

bool is_network_card(PciClass pci_class) {
  constexpr unsigned network = 0x02;
  return static_cast<unsigned>(pci_class) >> 8U == network || pci_class == PciClass::infiniband;
}

bool is_nvswitch(PciId id, PciClass pci_class) {
  // Parts of NVIDIA's old chipsets have this class too, and lower ids.
  constexpr std::uint16_t first_nvswitch = 0x1ac0;
  return pci_class == PciClass::other_bridge && id.vendor == nvidia && id.device >= first_nvswitch;
}

std::optional<GpuKind> kind_of(PciId id, PciClass pci_class) {
  if (!may_compute(pci_class)) return std::nullopt;
  // AMD's Instinct GPUs call themselves accelerators.
  if (pci_class == PciClass::accelerator) {
    return id.vendor == amd ? GpuKind::discrete : GpuKind::accelerator;
  }
  const bool old_server_display = is_one_of(id, amd, {0x4752, 0x515e});
  const bool gpu_maker = id.vendor == nvidia || id.vendor == amd || id.vendor == intel;
  if ((gpu_maker && !old_server_display) || pci_class == PciClass::three_d) {
    return GpuKind::discrete;
  }
  return std::nullopt;
}

bool is_integrated(const PciPath& path) {
  if (is_one_of(path.back().id, amd, {0x74a0}))
    return true;  // MI300A, which ROCm 6.0 calls discrete
  const PciDevice& top = path.front();
  if (top.address.domain != 0 || top.address.bus != 0) return false;
  if (path.size() == 1) return top.id.vendor == intel && top.address.device == 2;
  // 00:08.1 and its siblings are a Ryzen's bridges to what is on the chip.
  return path.size() == 2 && path.back().id.vendor == amd && top.id.vendor == amd_chipsets &&
         top.address.device == 8 && top.address.function != 0;
}

std::vector<Hop> hops_along(const PciPath& path) {
  const std::size_t top = top_of_card(path);
  const auto tunnel =
      static_cast<std::size_t>(std::ranges::find_if(path, is_tunnelled) - path.begin());
  std::vector<Hop> hops;
  // Pairs are counted from the GPU, since a VM can hide the root port.
  for (std::size_t lower = (path.size() - 1) % 2; lower < path.size(); lower += 2) {
    const PciDevice& device = path[lower];
    Hop& hop = hops.emplace_back(Hop{.device = device.address, .port_kind = PortKind::hidden});
    if (is_believed(path, device.address)) hop.device_limit = device.limit;
    if (lower > 0) {
      const PciDevice& port = path[lower - 1];
      hop.port = port.address;
      hop.port_kind = port_kind_of(port, device);
      if (is_believed(path, port.address)) hop.port_limit = port.limit;
    }
    // Docks can be chained, but the last one reaches its card by plain PCIe.
    if (lower == tunnel || (lower > tunnel && lower < top)) hop.kind = HopKind::tunnel;
    if (lower > top || (lower + 1 == path.size() && shows_inner_link(device))) {
      hop.kind = HopKind::inside_card;
    }
  }
  return hops;
}

bool is_believed(const PciPath& path, const PciAddress& end) {
  const auto found = std::ranges::find(path, end, &PciDevice::address);
  return found - path.begin() >= static_cast<std::ptrdiff_t>(top_of_card(path)) ||
         !is_emulated(*found);
}

std::vector<PciAddress> parts_of_card(const PciPath& path) {
  std::vector<PciAddress> parts;
  for (std::size_t part = path.size(); part > top_of_card(path); --part) {
    parts.push_back(path[part - 1].address);
  }
  return parts;
}

std::optional<int> built_width_of(PciId card, const Hop& hop) {
  // NVIDIA's CMP mining cards lack the capacitors of their other lanes, unless someone added them.
  constexpr int mining_width = 4;
  const bool mines =
      is_one_of(card, nvidia, {0x1e09, 0x1f0b, 0x2082, 0x20c2, 0x2189, 0x220d, 0x248a});
  return mines && hop.mode.width <= mining_width ? std::optional(mining_width) : std::nullopt;
}

std::optional<std::string> root_complex_of(const PciPath& path) {
  const PciDevice& top = path.front();
  // With the root port, the ends of the hops come in pairs.
  if (path.size() % 2 != 0 || is_emulated(top)) return std::nullopt;
  return fmt::format("pci{:04x}:{:02x}", top.address.domain, top.address.bus);
}

void attach(Gpu& gpu, const PciPath& path, Link link) {
  gpu.pci = path.back().address;
  if (gpu.kind == GpuKind::discrete && is_integrated(path)) gpu.kind = GpuKind::integrated;
  if (gpu.kind == GpuKind::integrated) return;
  gpu.link = std::move(link);
  gpu.root_complex = root_complex_of(path);
  if (!gpu.link.hops.empty())
    gpu.built_width = built_width_of(path.back().id, gpu.link.hops.back());
  if (std::ranges::any_of(path, is_tunnelled)) gpu.attachment = Attachment::tunnelled;
}

}  // namespace pcie_bandwidth::topology
