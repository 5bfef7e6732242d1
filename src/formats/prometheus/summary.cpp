#include "formats/prometheus/metrics.hpp"

namespace pcie_bandwidth::formats::prometheus {
namespace {

void add_rate(Metrics& metrics, const Labels& labels, const std::optional<FleetRate>& rate) {
  if (!rate) return;
  metrics.set({"fleet_transfer_bytes_per_second", "Rate of pinned copies."}, labels, rate->rate);
  metrics.set({"fleet_deviation_ratio", "Distance from the median of the GPU's peers."}, labels,
              rate->deviation);
}

void add_host(Metrics& metrics, const FleetHost& host) {
  const Labels labels = Labels().with("host", host.name);
  metrics.set_state({"fleet_verdict", "1 for the host's verdict."}, labels, "verdict",
                    host.verdict);
  metrics.set({"fleet_outlier", "1 if the host falls short of its peers."}, labels, host.outlier);
  metrics.set({"fleet_gpus", "Cards that OpenCL offers."}, labels, host.gpu_count);
  metrics.set({"fleet_run_timestamp_seconds", "When the host's latest run began."}, labels,
              host.time);
  for (const Finding& finding : host.findings) {
    metrics.set({"fleet_finding", "1 for each finding."}, with_finding(labels, finding), 1);
  }
  for (const FleetGpu& gpu : host.gpus) {
    const Labels of_gpu = with_gpu(labels, gpu).with("model", gpu.model);
    add_rate(metrics, of_gpu.with("direction", Direction::h2d), gpu.h2d);
    add_rate(metrics, of_gpu.with("direction", Direction::d2h), gpu.d2h);
    metrics.set({"fleet_latency_seconds", "Median time of a small copy to the GPU."}, of_gpu,
                gpu.latency);
  }
}

void add_case(Metrics& metrics, const Labels& gpu, const ComparedCase& compared) {
  const Labels labels = gpu.with("case", compared.name);
  metrics.set({"compare_change_ratio", "Change of the figure, as a share of the old one."}, labels,
              compared.change);
  metrics.set_state({"compare_outcome", "1 for the case's outcome."}, labels, "outcome",
                    std::optional(compared.outcome));
}

}  // namespace

Metrics metrics_of(const Fleet& fleet) {
  Metrics metrics;
  for (const FleetHost& host : fleet.hosts) add_host(metrics, host);
  for (const FleetGroup& group : fleet.groups) {
    metrics.set({"fleet_median_bytes_per_second", "Median rate of a model's GPUs."},
                Labels()
                    .with("model", group.model)
                    .with("direction", group.direction)
                    .with("conditions", conditions_text(group)),
                group.median);
  }
  metrics.set_notes(Labels().with("host", "").with("command", Command::report), fleet.notes);
  return metrics;
}

Metrics metrics_of(const Comparison& comparison) {
  Metrics metrics;
  const Labels labels = Labels().with("host", comparison.after.host);
  metrics.set({"compare_regression", "1 if a case got worse or a GPU has gone."}, labels,
              is_regression(comparison));
  for (const ComparedGpu& gpu : comparison.gpus) {
    const Labels of_gpu = with_gpu(labels, gpu);
    metrics.set({"compare_gpu_gone", "1 if the GPU has gone."}, of_gpu,
                gpu.presence == Presence::gone);
    for (const ComparedCase& compared : gpu.cases) add_case(metrics, of_gpu, compared);
  }
  metrics.set_notes(labels.with("command", Command::compare), comparison.notes);
  return metrics;
}

}  // namespace pcie_bandwidth::formats::prometheus
