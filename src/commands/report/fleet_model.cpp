#include "commands/report/fleet_model.hpp"

namespace pcie_bandwidth {

std::string conditions_text(const FleetGroup& group) {
  std::string text;
  if (group.copying > 1) text += ", " + std::to_string(group.copying) + " at once";
  if (group.small_size) text += ", " + to_string(*group.small_size) + " copies";
  if (group.remote) text += ", remote memory";
  return text.erase(0, 2);
}

}  // namespace pcie_bandwidth
