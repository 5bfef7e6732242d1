#include "commands/latency/command.hpp"
#include "formats/lookup.hpp"
#include "formats/run/rows.hpp"

namespace pcie_bandwidth::formats::csv {
namespace {

Row latency_cells(const Latency& latency) {
  return placement_cells(latency.placement)
      .add("kind", latency.kind)
      .add("size_bytes", latency.size)
      .add("minimum_ns", latency.minimum)
      .add("median_ns", latency.median)
      .add("p99_ns", latency.p99)
      .add("verified", latency.verified)
      .add("problem", member_of(latency.problem, &Problem::kind));
}

}  // namespace

void latency_rows(Table& table, const Run& run) {
  std::vector<GpuRow> rows;
  rows.reserve(run.latencies.size());
  for (const Latency& latency : run.latencies) {
    rows.push_back({find_gpu(run, latency.gpu), latency_cells(latency)});
  }
  add_run_rows(table, run, rows, latency_cells({}));
}

}  // namespace pcie_bandwidth::formats::csv
