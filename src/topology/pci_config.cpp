#include "topology/pci_config.hpp"

#include <linux/pci_regs.h>

#include <algorithm>
#include <bit>

namespace pcie_bandwidth::topology {
namespace {

constexpr std::uint32_t no_answer = 0xffffffff;
constexpr unsigned header_size = 0x40;
constexpr unsigned extended_space = 0x100;
constexpr unsigned config_size = 0x1000;
constexpr std::uint32_t target_speed = 0xf;  // PCI_EXP_LNKCTL2_TLS, which old headers lack

// The bits under `mask` of the register at `offset`, shifted down.
std::optional<unsigned> bits_at(const ConfigReader& read, unsigned offset, std::uint32_t mask) {
  const auto word = read(offset & ~3U);
  if (!word || *word == no_answer) return std::nullopt;
  return (*word >> (offset % 4 * 8) & mask) >> std::countr_zero(mask);
}

std::optional<Bytes> size_at(const ConfigReader& read, unsigned offset, std::uint32_t mask) {
  constexpr unsigned largest_code = 5;
  const auto code = bits_at(read, offset, mask);
  if (!code || *code > largest_code) return std::nullopt;
  return 128_B * (1U << *code);
}

std::optional<unsigned> find_express_capability(const ConfigReader& read) {
  if (bits_at(read, PCI_STATUS, PCI_STATUS_CAP_LIST) != 1U) return std::nullopt;
  auto next = bits_at(read, PCI_CAPABILITY_LIST, 0xff);
  // A broken list can run in a circle.
  for (unsigned room = extended_space / 4; room > 0 && next >= header_size; --room) {
    const unsigned offset = next.value_or(0) & ~3U;
    const auto header = bits_at(read, offset, 0xffff);
    if (!header) break;
    if ((*header & 0xffU) == PCI_CAP_ID_EXP) return offset;
    next = *header >> 8U;
  }
  return std::nullopt;
}

// False only if the extended capabilities were read to their end.
std::optional<bool> acs_redirects(const ConfigReader& read) {
  unsigned offset = extended_space;
  for (unsigned room = config_size / 8; room > 0 && offset >= extended_space; --room) {
    const auto header = bits_at(read, offset, no_answer);
    if (!header) break;
    if (PCI_EXT_CAP_ID(*header) == PCI_EXT_CAP_ID_ACS) {
      const auto redirects = bits_at(read, offset + PCI_ACS_CTRL, PCI_ACS_RR | PCI_ACS_CR);
      return redirects ? std::optional(*redirects != 0) : std::nullopt;
    }
    offset = PCI_EXT_CAP_NEXT(*header);
    if (offset == 0) return false;
  }
  return std::nullopt;
}

std::optional<int> target_generation(const ConfigReader& read, unsigned express) {
  // The first version of the capability ends before this register.
  if (bits_at(read, express + PCI_EXP_FLAGS, PCI_EXP_FLAGS_VERS) < 2U) return std::nullopt;
  const auto speed =
      static_cast<int>(bits_at(read, express + PCI_EXP_LNKCTL2, target_speed).value_or(0));
  return rate_of({speed, 1}) ? std::optional(speed) : std::nullopt;
}

}  // namespace

PciConfig parse_config(const ConfigReader& read) {
  const auto express = find_express_capability(read);
  if (!express) return {};
  PciConfig config{
      .payload = size_at(read, *express + PCI_EXP_DEVCTL, PCI_EXP_DEVCTL_PAYLOAD),
      .payload_limit = size_at(read, *express + PCI_EXP_DEVCAP, PCI_EXP_DEVCAP_PAYLOAD),
      .read_request = size_at(read, *express + PCI_EXP_DEVCTL, PCI_EXP_DEVCTL_READRQ),
      .target_generation = target_generation(read, *express),
      .acs_redirects = acs_redirects(read)};
  if (const auto states = bits_at(read, *express + PCI_EXP_LNKCTL, PCI_EXP_LNKCTL_ASPMC)) {
    config.aspm = *states != 0;
  }
  return config;
}

std::optional<bool> is_all_ones(const ConfigReader& read) {
  // The ids will not do, since those of every virtual function are all ones.
  const auto pci_class = read(PCI_CLASS_REVISION);
  return pci_class ? std::optional(*pci_class == no_answer) : std::nullopt;
}

HopSettings settings_between(const PciConfig& port, const PciConfig& device) {
  HopSettings settings{.payload = device.payload ? device.payload : port.payload,
                       .read_request = device.read_request,
                       .target_generation = port.target_generation,
                       .aspm = device.aspm ? std::max(device.aspm, port.aspm) : port.aspm,
                       .acs_redirects = port.acs_redirects};
  if (port.payload) settings.payload = std::min(settings.payload, port.payload);
  // An unknown limit is less than any other.
  settings.payload_limit = std::min(port.payload_limit, device.payload_limit);
  return settings;
}

}  // namespace pcie_bandwidth::topology
