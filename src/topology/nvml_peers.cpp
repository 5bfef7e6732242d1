// What NVML says of the ways from one GPU to another.

#include <algorithm>
#include <array>

#include "topology/nvml.hpp"

namespace pcie_bandwidth::topology {
namespace {

constexpr unsigned most_nvlinks = 36;
constexpr unsigned field_nvlink_count = 91;

// In MB/s: of one link, and on older drivers of all that are active.
constexpr std::array nvlink_speed_fields{164U, 90U};

// Replays, recoveries and CRC errors; then those of NVLink 5, less the ones that count congestion
// or another link's errors.
constexpr std::array nvlink_error_fields{161U, 162U, 163U, 206U, 208U, 210U, 211U, 214U, 215U};

// By NVML's enum, which also numbers the versions 2.2 and 3.1.
constexpr std::array nvlink_generations{1, 2, 2, 3, 3, 4, 5, 6};
constexpr std::array nvlink_ends{PeerLinkEnd::gpu, PeerLinkEnd::cpu, PeerLinkEnd::nvswitch};

struct RemotePciInfo {
  std::array<char, 16> legacy_bus_id;
  std::array<unsigned, 5> numbers;
  std::array<char, 32> bus_id;
  char terminator;  // ours
};

struct FabricInfo {
  std::array<unsigned char, 16> cluster;
  NvmlStatus status;
  unsigned clique;
  unsigned char state;
};

struct VersionedFabricInfo {
  unsigned version;
  FabricInfo info;
  unsigned health;
};

void describe_active(PeerLink& link, const NvmlLibrary& nvml, const PciAddress& gpu,
                     unsigned number) {
  const unsigned version = nvml.number(gpu, "nvmlDeviceGetNvLinkVersion", number).value_or(0);
  if (version >= 1 && version <= nvlink_generations.size()) {
    link.generation = nvlink_generations.at(version - 1);
  }
  for (const auto& mb_s : nvml.fields(gpu, nvlink_speed_fields, number)) {
    if (link.rate || !mb_s || *mb_s == 0) continue;
    link.rate = Rate::from_gb_s(static_cast<double>(*mb_s) / 1000);
  }
  const auto end = nvml.number(gpu, "nvmlDeviceGetNvLinkRemoteDeviceType", number);
  if (end && *end < nvlink_ends.size()) link.remote_kind = nvlink_ends.at(*end);
  // A switch that is out of sight has an address of all ones, which is none.
  RemotePciInfo remote{};
  if (nvml.ask(gpu, "nvmlDeviceGetNvLinkRemotePciInfo_v2", number, &remote) ==
      NvmlStatus::success) {
    link.remote = parse_pci_address(remote.bus_id.data());
  }
}

}  // namespace

std::vector<PeerLink> Nvml::nvlinks(const PciAddress& gpu) const {
  const auto count = library_.fields(gpu, std::array{field_nvlink_count}).front();
  std::vector<PeerLink> links;
  for (unsigned number = 0; number < most_nvlinks && count != number; ++number) {
    const auto state = library_.number(gpu, "nvmlDeviceGetNvLinkState", number);
    if (!state) continue;
    PeerLink& link = links.emplace_back(PeerLink{.number = number, .active = *state != 0});
    link.error_total = std::ranges::max(library_.fields(gpu, nvlink_error_fields, number));
    if (link.active) describe_active(link, library_, gpu, number);
  }
  return links;
}

std::optional<FabricState> Nvml::fabric(const PciAddress& gpu) const {
  VersionedFabricInfo answer{.version = nvml_version<VersionedFabricInfo>(2)};
  if (library_.ask(gpu, "nvmlDeviceGetGpuFabricInfoV", &answer) != NvmlStatus::success &&
      library_.ask(gpu, "nvmlDeviceGetGpuFabricInfo", &answer.info) != NvmlStatus::success) {
    return std::nullopt;
  }
  switch (answer.info.state) {
    case 1:
      return FabricState::not_started;
    case 2:
      return FabricState::in_progress;
    case 3:
      return answer.info.status == NvmlStatus::success ? FabricState::ready : FabricState::failed;
    default:
      return std::nullopt;
  }
}

std::optional<PeerStatus> Nvml::peer_status(const PciAddress& from, const PciAddress& to) const {
  constexpr unsigned writing = 1;
  void* peer = nullptr;
  if (library_.find(to, peer) != NvmlStatus::success) return std::nullopt;
  // PeerStatus is in NVML's order.
  const auto status = library_.number(from, "nvmlDeviceGetP2PStatus", peer, writing);
  if (!status || *status >= names_of(PeerStatus{}).size()) return std::nullopt;
  return static_cast<PeerStatus>(*status);
}

}  // namespace pcie_bandwidth::topology
