#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <map>

#include "topology/export_file.hpp"
#include "topology/names.hpp"
#include "topology/sysfs_values.hpp"
#include "topology/topology.hpp"

namespace pcie_bandwidth::topology {
namespace {

using Objects = std::map<PciAddress, hwloc_obj_t>;

std::optional<std::string> info_of(hwloc_obj_t object, const char* key) {
  const char* const value = object == nullptr ? nullptr : hwloc_obj_get_info_by_name(object, key);
  return text_if_any(value == nullptr ? "" : value);
}

// What the drivers said is kept with the operating system's devices below the PCI device.
std::optional<std::string> driver_info_of(hwloc_obj_t device,
                                          std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    for (hwloc_obj_t os = device->io_first_child; os != nullptr; os = os->next_sibling) {
      if (auto value = info_of(os, key)) return value;
    }
  }
  return std::nullopt;
}

// In KiB, which hwloc 3 spells out even when it writes the older format.
std::optional<Bytes> memory_of(hwloc_obj_t device) {
  const auto text =
      driver_info_of(device, {"CUDAGlobalMemorySize", "OpenCLGlobalMemorySize", "RSMIVRAMSize"})
          .value_or("");
  const auto size = parse_count(text.substr(0, text.find("KiB")));
  if (!size) return std::nullopt;
  return 1_KiB * *size;
}

// Null for a host bridge, and for what is not on the PCI bus.
const auto* pci_of(hwloc_obj_t object) {
  const bool is_bridge = object->type == HWLOC_OBJ_BRIDGE &&
                         object->attr->bridge.upstream_type == HWLOC_OBJ_BRIDGE_PCI;
  if (is_bridge) return &object->attr->bridge.upstream.pci;
  return object->type == HWLOC_OBJ_PCI_DEVICE ? &object->attr->pcidev : nullptr;
}

PciDevice device_of(hwloc_obj_t object) {
  const auto* const pci = pci_of(object);
  return {.address = {pci->domain, pci->bus, pci->dev, pci->func},
          .id = {static_cast<PciVendor>(pci->vendor_id), pci->device_id}};
}

Link link_along(const PciPath& path, const Objects& objects) {
  std::vector<Hop> hops = hops_along(path);
  for (Hop& hop : hops) {
    // The lower of the two ends, since NVIDIA's cards are exported with their maximum.
    for (const auto end : {std::optional(hop.device), hop.port}) {
      if (!end || !is_believed(path, *end)) continue;
      const double gb_s = pci_of(objects.at(*end))->linkspeed;
      if (!std::isfinite(gb_s) || gb_s <= 0) continue;
      hop.rate = std::min(Rate::from_gb_s(gb_s), hop.rate.value_or(Rate::from_gb_s(gb_s)));
    }
  }
  return link_over(std::move(hops));
}

void add_path(Gpu& gpu, hwloc_obj_t device) {
  PciPath path;
  Objects objects;
  for (hwloc_obj_t object = device; pci_of(object) != nullptr; object = object->parent) {
    objects.emplace(path.insert(path.begin(), device_of(object))->address, object);
  }
  attach(gpu, path, link_along(path, objects));
  for (const PciAddress& part : parts_of_card(path)) {
    if (!gpu.slot) gpu.slot = info_of(objects.at(part), "PCISlot");
  }
}

void add_locality(Gpu& gpu, hwloc_const_cpuset_t local, const std::vector<Node>& nodes) {
  std::vector<NodeId> near_nodes;
  bool some_are_far = false;
  for (const Node& node : nodes) {
    if (node.cores.empty()) continue;
    if (hwloc_bitmap_isset(local, number_of(node.cores.front())) == 0) {
      some_are_far = true;
      continue;
    }
    near_nodes.push_back(node.id);
    gpu.near_cores.insert(gpu.near_cores.end(), node.cores.begin(), node.cores.end());
  }
  if (near_nodes.size() == 1) gpu.numa_node = near_nodes.front();
  // hwloc hangs a device of unknown locality off the whole machine.
  if (near_nodes.size() > 1 && !some_are_far) gpu.near_cores.clear();
}

Gpu gpu_of(hwloc_obj_t device, GpuKind kind, std::string_view id_database) {
  const PciId id = device_of(device).id;
  const auto entry = info_of(device, "PCIDevice");
  Gpu gpu{.name = driver_info_of(device, {"GPUModel"})
                      .value_or(name_from_entry(id, entry ? *entry : entry_of(id, id_database))),
          .kind = kind,
          .runtime = driver_info_of(device, {"OpenCLPlatformName"}),
          .unavailable =
              UnavailableReason{UnavailableCause::exported, "it is described by an lstopo export",
                                "Run this on the machine itself to measure it."}};
  gpu.uuid = driver_info_of(device, {"NVIDIAUUID", "AMDUUID", "LevelZeroUUID"});
  gpu.serial = driver_info_of(device, {"NVIDIASerial", "AMDSerial", "LevelZeroSerialNumber"});
  gpu.memory = memory_of(device);
  add_path(gpu, device);
  if (gpu.kind == GpuKind::integrated) gpu.attachment = Attachment::shared_memory;
  identify(gpu, id.vendor);
  return gpu;
}

Host host_of(hwloc_topology_t topology) {
  hwloc_obj_t machine = hwloc_get_root_obj(topology);
  return {.name = info_of(machine, "HostName"),
          .cpu = info_of(hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0), "CPUModel"),
          .kernel = info_of(machine, "OSRelease"),
          .nodes = nodes_of(topology, hwloc_topology_get_allowed_cpuset(topology))};
}

}  // namespace

ExportedMachine read_export(const std::filesystem::path& xml) {
  const Topology topology = load_export(xml);
  const std::string id_database = read_id_database();
  ExportedMachine machine{.host = host_of(topology.get())};
  for (hwloc_obj_t device = nullptr;
       (device = hwloc_get_next_pcidev(topology.get(), device)) != nullptr;) {
    const auto kind =
        kind_of(device_of(device).id, static_cast<PciClass>(pci_of(device)->class_id));
    if (!kind) continue;
    Gpu& gpu = machine.gpus.emplace_back(gpu_of(device, *kind, id_database));
    add_locality(gpu, hwloc_get_non_io_ancestor_obj(topology.get(), device)->cpuset,
                 machine.host.nodes);
  }
  std::ranges::sort(machine.gpus, {}, &Gpu::pci);
  return machine;
}

}  // namespace pcie_bandwidth::topology
