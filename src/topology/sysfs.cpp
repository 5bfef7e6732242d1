#include "topology/sysfs.hpp"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "model/text.hpp"
#include "topology/host.hpp"
#include "topology/sysfs_values.hpp"

namespace pcie_bandwidth::topology {
namespace {

constexpr std::array counter_files{
    std::pair{ErrorKind::correctable, "aer_dev_correctable"},
    std::pair{ErrorKind::nonfatal, "aer_dev_nonfatal"},
    std::pair{ErrorKind::fatal, "aer_dev_fatal"},
    std::pair{ErrorKind::replay, "pcie_replay_count"},
};

bool is_sysfs_mount(const Path& root) {
  struct statfs mount {};
  return statfs(root.c_str(), &mount) == 0 && mount.f_type == SYSFS_MAGIC;
}

std::uint32_t hex_in(const Path& file) { return parse_hex(read_text(file)).value_or(0); }

PciId id_in(const Path& folder) {
  return {static_cast<PciVendor>(hex_in(folder / "vendor")),
          static_cast<std::uint16_t>(hex_in(folder / "device"))};
}

LinkMode mode_in(const Path& folder, const std::string& prefix) {
  return {parse_generation(read_text(folder / (prefix + "_link_speed"))),
          parse_width(read_text(folder / (prefix + "_link_width")))};
}

// The numbers by which ROCm's kernel driver knows a GPU: one for each partition, which takes the
// place of the PCI function.
std::vector<std::uint64_t> compute_ids_of(const Path& kfd, const PciAddress& address) {
  std::vector<std::uint64_t> ids;
  for (const Path& node : entries_of(kfd / "topology/nodes")) {
    const auto properties = read_text(node / "properties");
    const auto location = count_of(properties, "location_id");
    const auto id = parse_count(read_text(node / "gpu_id"));
    if (id && location && *location / 8 == address.bus * 32U + address.device &&
        count_of(properties, "domain").value_or(0) == address.domain) {
      ids.push_back(*id);
    }
  }
  return ids;
}

}  // namespace

Sysfs::Sysfs(Path root) : root_(std::move(root)), live_(is_sysfs_mount(root_)) {}

Path Sysfs::folder_of(const PciAddress& address) const {
  return root_ / "bus/pci/devices" / to_string(address);
}

std::vector<BusCard> Sysfs::cards() const {
  std::vector<BusCard> cards;
  for (const Path& folder : entries_of(root_ / "bus/pci/devices")) {
    const auto address = parse_pci_address(folder.filename().string());
    const auto pci_class = static_cast<PciClass>(hex_in(folder / "class") >> 8U);
    // A virtual function is a slice of a card that is listed anyway.
    if (!address || !may_compute(pci_class) || is_present(folder / "physfn")) continue;
    const PciId id = id_in(folder);
    if (const auto kind = kind_of(id, pci_class)) cards.push_back({*address, id, *kind});
  }
  std::ranges::sort(cards, {}, &BusCard::address);
  return cards;
}

PciDevice Sysfs::device_at(const PciAddress& address) const {
  const Path folder = folder_of(address);
  return {.address = address,
          .id = id_in(folder),
          .removable = trimmed(read_text(folder / "removable")) == "removable",
          .limit = mode_in(folder, "max")};
}

PciPath Sysfs::path_to(const PciAddress& address) const {
  // Bridges cannot be passed to a VM, whichever real ones its own are made to look like.
  const bool bridges_emulated = live_ && runs_in_virtual_machine() == true;
  std::error_code no_link;
  Path above = std::filesystem::read_symlink(folder_of(address), no_link).parent_path();
  PciPath path{device_at(address)};
  while (const auto bridge = parse_pci_address(above.filename().string())) {
    if (std::ranges::find(path, *bridge, &PciDevice::address) != path.end()) break;
    path.insert(path.begin(), device_at(*bridge))->emulated = bridges_emulated;
    above = above.parent_path();
  }
  return path;
}

LinkMode Sysfs::mode_of(const PciAddress& address) const {
  return mode_in(folder_of(address), "current");
}

std::vector<ErrorCount> Sysfs::counters_of(const PciAddress& address) const {
  const Path folder = folder_of(address);
  std::vector<ErrorCount> counters;
  for (const auto& [kind, file] : counter_files) {
    const auto text = read_text(folder / file);
    const auto count = kind == ErrorKind::replay ? parse_count(text) : parse_error_total(text);
    if (count) counters.push_back({address, kind, *count});
  }
  return counters;
}

std::optional<std::string> Sysfs::slot_of(const PciPath& path) const {
  const auto parts = parts_of_card(path);
  for (const Path& slot : entries_of(root_ / "bus/pci/slots")) {
    const auto occupant =
        parse_pci_address(std::string(trimmed(read_text(slot / "address"))) + ".0");
    if (std::ranges::find(parts, occupant) != parts.end()) return slot.filename().string();
  }
  return std::nullopt;
}

std::optional<std::string> Sysfs::driver_of(const PciAddress& address) const {
  std::error_code unbound;
  const Path driver = std::filesystem::read_symlink(folder_of(address) / "driver", unbound);
  return text_if_any(driver.filename().string());
}

std::optional<bool> Sysfs::has_compute_queues(const PciAddress& address) const {
  const Path kfd = root_ / "class/kfd/kfd";
  const auto ids = compute_ids_of(kfd, address);
  if (ids.empty() || !is_present(kfd / "proc")) return std::nullopt;
  for (const Path& process : entries_of(kfd / "proc")) {
    if (process.filename() == std::to_string(getpid())) continue;
    for (const Path& queue : entries_of(process / "queues")) {
      if (std::ranges::count(ids, parse_count(read_text(queue / "gpuid"))) > 0) return true;
    }
  }
  return false;
}

}  // namespace pcie_bandwidth::topology
