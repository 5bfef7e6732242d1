#include "commands/report/fleet_model.hpp"
#include <fmt/core.h>
#include <algorithm>

namespace pcie_bandwidth {

std::string conditions_text(const FleetGroup& group) {
  std::string text;
  if (group.copying > 1) text += ", " + std::to_string(group.copying) + " at once";
  if (group.small_size) text += ", " + to_string(*group.small_size) + " copies";
  if (group.remote) text += ", remote memory";
  if (group.by_cuda) text += ", CUDA";
  return text.erase(0, 2);
}

std::string gpus_text(const FleetFigure& figure) {
  if (!figure.ordered) return "GPUs " + ranges_text(figure.gpus);
  return fmt::format("GPU {} to GPU {}", figure.gpus.front(), figure.gpus.back());
}

bool concerns(const HostFinding& finding, const FleetGpu& gpu) {
  return std::ranges::count(finding.places, place_of(gpu)) > 0;
}

}  // namespace pcie_bandwidth
