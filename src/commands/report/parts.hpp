#pragma once

#include <span>
#include <tuple>

#include "commands/report/fleet.hpp"

namespace pcie_bandwidth::commands {

// The runs of one machine, newest first, as one host.
FleetHost merge_runs(std::span<const RunDigest> runs);

// Keeps one finding per code, device and set of GPUs, at its worst severity.
void add_finding(FleetHost& host, Finding finding);

// Warns of a host, or of one of its GPUs, that falls short of its peers.
void flag_outlier(FleetHost& host, FleetGpu* gpu, Finding finding);

std::string subject_for(const FleetGpu& gpu);  // "GPU 3"

// Each adds findings to the hosts that fall short of their peers, and marks them as outliers.
std::vector<FleetGroup> compare_rates(std::vector<FleetHost>& hosts);
void compare_links(std::vector<FleetHost>& hosts);
void compare_gpu_counts(std::vector<FleetHost>& hosts);

// What tells a GPU's slot from the others of its machine.
using Place = std::pair<std::optional<PciAddress>, std::optional<GpuIndex>>;
inline Place place_of(const FleetGpu& gpu) { return {gpu.pci, gpu.pci ? std::nullopt : gpu.index}; }

// The greater, the more a rate says about the GPU's own link.
inline auto plainness(const FleetRate& rate) {
  return std::tuple(rate.trusted, rate.small_size.value_or(Bytes(UINT64_MAX)), !rate.remote,
                    -static_cast<long>(rate.copying));
}

auto& rate_in(auto& gpu, Direction direction) {
  return direction == Direction::h2d ? gpu.h2d : gpu.d2h;
}

}  // namespace pcie_bandwidth::commands
