#include "model/link.hpp"

#include <fmt/core.h>

#include <array>
#include <ranges>

namespace pcie_bandwidth {

std::optional<Rate> rate_of(const LinkMode& mode) {
  // Gigatransfers a second, times the share of each that is not encoding.
  static constexpr std::array gbit_s_per_lane{2.5 * 8 / 10,     5.0 * 8 / 10,     8.0 * 128 / 130,
                                              16.0 * 128 / 130, 32.0 * 128 / 130, 64.0 * 242 / 256};
  if (!mode.generation || !mode.width || *mode.width < 1) return std::nullopt;
  if (*mode.generation < 1 || *mode.generation > std::ssize(gbit_s_per_lane)) return std::nullopt;
  return Rate::from_gb_s(gbit_s_per_lane.at(*mode.generation - 1) / 8 * *mode.width);
}

std::string to_string(const LinkMode& mode) {
  if (!mode.generation && !mode.width) return "unknown";
  const auto text = [](std::optional<int> value) { return value ? std::to_string(*value) : "?"; };
  return fmt::format("Gen{} x{}", text(mode.generation), text(mode.width));
}

Link link_over(std::vector<Hop> hops) {
  Link link;
  // The hop nearest to the card wins a tie. If it is unknown, the others prove nothing.
  for (const Hop& hop : std::views::reverse(hops)) {
    if (hop.kind != HopKind::real) continue;
    if (!link.device || (hop.rate && link.rate && *hop.rate < *link.rate)) {
      link.mode = hop.mode;
      link.rate = hop.rate;
      link.device = hop.device;
    }
  }
  link.hops = std::move(hops);
  return link;
}

}  // namespace pcie_bandwidth
