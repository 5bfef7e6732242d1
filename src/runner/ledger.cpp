#include "runner/ledger.hpp"

#include <algorithm>
#include <tuple>

#include "diagnose/wander.hpp"
#include "model/statistics.hpp"

namespace pcie_bandwidth::runner {
namespace {

auto case_key(const Result& result) {
  return std::tie(result.key.route, result.key.size, result.key.bidirectional, result.key.memory,
                  result.key.engine, result.key.staging, result.key.placement.core,
                  result.key.placement.requested_node, result.key.alongside);
}

auto case_key(const Total& total) {
  return std::tie(total.size, total.flow, total.memory, total.engine, total.gpus);
}

}  // namespace

bool replaces(const Run& run, const Result& later, const Result& earlier, Keep keep) {
  if (!later.rate) return false;
  if (!earlier.rate || keep == Keep::latest) return true;
  if (keep == Keep::faster) return *later.rate > *earlier.rate * (1 + run_to_run_noise);
  const Link& link = find_gpu(run, later.key.gpu())->link;
  const double margin = chance_difference(later.samples, earlier.samples) +
                        diagnose::wander_between(link, later.samples, earlier.samples);
  return *later.rate > *earlier.rate * (1 + margin);
}

const Result& enter(Run& run, Result result, Keep keep) {
  const auto earlier = std::ranges::find_if(
      run.results, [&](const Result& known) { return case_key(known) == case_key(result); });
  if (earlier == run.results.end()) return run.results.emplace_back(std::move(result));
  Result& kept = *earlier;
  if (replaces(run, result, kept, keep)) {
    std::swap(kept, result);
    kept.other_readings = std::move(result.other_readings);
  }
  if (result.rate)
    kept.other_readings.push_back({Purpose::reading, result.key.pinning, result.key.size,
                                   *result.rate, std::move(result.samples)});
  if (result.corruption && !kept.corruption) {
    kept.corruption = std::move(result.corruption);
    kept.verified = false;
  }
  return kept;
}

void enter(Run& run, const Total& total) {
  std::erase_if(run.totals, [&](const Total& known) { return case_key(known) == case_key(total); });
  run.totals.push_back(total);
}

}  // namespace pcie_bandwidth::runner
