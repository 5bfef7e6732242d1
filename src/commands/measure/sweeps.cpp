#include "commands/measure/sweeps.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace pcie_bandwidth::commands {
namespace {

constexpr std::size_t fewest_sizes_in_a_sweep = 4;

}  // namespace

std::vector<Sweep> sweeps_of(const std::vector<Result>& results) {
  using Key = std::tuple<GpuIndex, Memory, Engine, bool, Direction>;
  std::map<Key, std::map<Bytes, Rate>> curves;
  for (const Result& result : results) {
    if (!result.rate) continue;
    curves[{result.key.gpu(), result.key.memory, result.key.engine, result.key.bidirectional,
            result.key.direction()}][result.key.size] = *result.rate;
  }
  std::vector<Sweep> sweeps;
  for (const auto& entry : curves) {
    const auto& curve = entry.second;
    if (curve.size() < fewest_sizes_in_a_sweep) continue;
    Rate peak;
    for (const auto& point : curve) peak = std::max(peak, point.second);
    const auto first_to_reach = [&](double share) {
      return std::ranges::find_if(curve, [&](auto& point) { return point.second >= peak * share; })
          ->first;
    };
    const auto& [gpu, memory, engine, bidirectional, direction] = entry.first;
    sweeps.push_back({gpu, direction, bidirectional, memory, engine, peak, first_to_reach(0.5),
                      first_to_reach(0.9)});
  }
  return sweeps;
}

}  // namespace pcie_bandwidth::commands
