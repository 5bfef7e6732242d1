#include <fmt/core.h>

#include <algorithm>

#include "commands/compare/parts.hpp"
#include "commands/matrix/matrix.hpp"
#include "diagnose/rate_doubt.hpp"
#include "model/case_text.hpp"
#include "stats/estimate.hpp"

namespace pcie_bandwidth::commands {

using namespace diagnose;

namespace {

// A driver spends some microseconds on each copy, so a shorter copy mostly times the driver.
constexpr Duration shortest_steady_copy = std::chrono::microseconds(50);

std::string company_text(const Result& result, const Renumbering& renumbering) {
  if (result.key.alongside.empty()) return " alone";
  std::vector<GpuIndex> others;
  for (const GpuIndex gpu : result.key.alongside) {
    const auto renumbered = renumbering.find(gpu);
    if (renumbered == renumbering.end()) return " beside a GPU that only one run has";
    others.push_back(renumbered->second);
  }
  return " beside " + ranges_text(others);
}

// Whatever either command varies belongs to the name. The rest is listed if it changed.
std::string name_in(const Run& run, const Run& other, const Result& result,
                    const Renumbering& renumbering) {
  if (gives_verdict(run) && gives_verdict(other)) return way_text(result);
  const auto either = [&](const auto& holds) { return holds(run) || holds(other); };
  std::string name = case_text(result);
  const Placement& placement = result.key.placement;
  if (either([](const Run& one) {
        return one.own.get<std::optional<Matrix>>() &&
               one.own.get<std::optional<Matrix>>()->by_core;
      })) {
    name += fmt::format(" from core {}", number_of(placement.core));
  } else if (either([](const Run& one) { return one.command == Command::matrix; })) {
    const auto node = placement.requested_node ? placement.requested_node : placement.memory_node;
    if (node) name += fmt::format(" from node {}", number_of(*node));
  }
  if (either([](const Run& one) { return one.command == Command::contention; })) {
    name += company_text(result, renumbering);
  }
  return name;
}

Measured measured(const Result& result, std::string name) {
  Measured transfer{.name = std::move(name),
                    .speeds = result.samples,
                    .corrupt = result.verified == false,
                    .problem = result.problem,
                    .placement = result.key.placement,
                    .pinning = result.key.pinning,
                    .size = result.key.size,
                    .span = span_of(result.key),
                    .may_be_cached = may_be_cached(result.key),
                    .copying = result.key.alongside.size() + 1};
  if (result.rate > Rate{}) {
    transfer.figure = *result.rate;
    transfer.jittery = result.key.memory == Memory::pageable ||
                       Rate::of(result.key.size, shortest_steady_copy) < *result.rate;
  }
  return transfer;
}

Measured measured(const Latency& latency) {
  Measured wait{.name = case_text(latency),
                .jittery = latency.kind != LatencyKind::host_read,
                .corrupt = latency.verified == false,
                .problem = latency.problem,
                .placement = latency.placement,
                .size = latency.size};
  if (latency.median > Duration{}) wait.figure = *latency.median;
  for (const Duration sample : latency.samples) {
    if (sample > Duration{}) wait.speeds.push_back(Rate::of(1_B, sample));
  }
  return wait;
}

}  // namespace

std::vector<Measured> cases_of(const Run& run, const Gpu& gpu, const Run& other,
                               const Renumbering& renumbering) {
  std::vector<Measured> cases;
  std::map<std::string, std::size_t> positions;
  const auto doubt = rate_doubt(run, gpu);
  // Of a case that was measured again, the later measurement counts.
  const auto add = [&](Measured found) {
    found.command = run.command;
    found.doubt = doubt;
    found.drift = stats::drift_on(gpu.link);
    const auto [position, is_new] = positions.emplace(found.name, cases.size());
    if (is_new) cases.emplace_back();
    cases[position->second] = std::move(found);
  };
  for (const Result& result : run.results) {
    if (result.key.gpu() == gpu.index)
      add(measured(result, name_in(run, other, result, renumbering)));
  }
  for (const Latency& latency : run.latencies) {
    if (latency.gpu == gpu.index) add(measured(latency));
  }
  return cases;
}

}  // namespace pcie_bandwidth::commands
