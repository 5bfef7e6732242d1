#include "runner/journal.hpp"

#include <algorithm>
#include <iterator>

#include "diagnose/diagnose.hpp"
#include "runner/results.hpp"

namespace pcie_bandwidth::runner {
namespace {

template <typename Value>
void move_to_end(std::vector<Value>& all, std::vector<Value> more) {
  std::ranges::move(more, std::back_inserter(all));
}

bool shows_corruption(const Run& run, GpuIndex gpu) {
  const auto in_result = [&](const Result& one) { return one.key.gpu() == gpu && one.corruption; };
  const auto in_latency = [&](const Latency& one) { return one.gpu == gpu && one.corruption; };
  return std::ranges::any_of(run.results, in_result) ||
         std::ranges::any_of(run.latencies, in_latency);
}

void add_corruption(Run& run, const Measurement& found) {
  const GpuIndex gpu = found.key.gpu();
  if (found.key.route.between_gpus() || shows_corruption(run, gpu)) return;
  CaseKey key = found.key;
  // A soak's stream goes both ways.
  key.route = host_route(gpu, found.corruption.value().direction.value_or(key.direction()));
  auto result = std::ranges::find(run.results, key, &Result::key);
  if (result == run.results.end()) result = run.results.insert(result, {.key = key});
  result->verified = false;
  result->corruption = found.corruption;
}

}  // namespace

Run run_from(Journal journal, const Expectations& expectations) {
  Run run = diagnose::undiagnosed(std::move(journal.snapshot), expectations);
  run.complete = false;
  for (Gpu& gpu : journal.gpus) {
    if (Gpu* known = find_gpu(run, gpu.index.value())) *known = std::move(gpu);
  }
  Additions all{.totals = run.totals};
  for (Additions& step : journal.additions) {
    move_to_end(all.measurements, std::move(step.measurements));
    move_to_end(all.totals, std::move(step.totals));
    move_to_end(all.corrupt, std::move(step.corrupt));
    move_to_end(run.latencies, std::move(step.latencies));
    move_to_end(run.notes, std::move(step.notes));
  }
  move_to_end(run.results, results_from(all.measurements, run));
  run.totals = latest_totals(all.totals);
  for (const Measurement& found : all.corrupt) add_corruption(run, found);
  return run;
}

}  // namespace pcie_bandwidth::runner
