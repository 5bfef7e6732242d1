#include "commands/report/command.hpp"
#include "formats/prometheus.hpp"

namespace pcie_bandwidth::formats {
namespace {

constexpr prometheus::Metric finding_metric{"fleet_finding", "1 for each finding."};

void add_rate(prometheus::Metrics& metrics, const prometheus::Labels& labels,
              const std::optional<FleetRate>& rate) {
  if (!rate) return;
  metrics.set({"fleet_transfer_bytes_per_second", "Rate of pinned copies."}, labels, rate->rate);
  metrics.set({"fleet_deviation_ratio", "Distance from the median of the GPU's peers."}, labels,
              rate->deviation);
}

void add_host(prometheus::Metrics& metrics, const FleetHost& host) {
  const prometheus::Labels labels = prometheus::Labels().with("host", host.name);
  metrics.set_state({"fleet_verdict", "1 for the host's verdict."}, labels, "verdict",
                    host.verdict);
  metrics.set({"fleet_outlier", "1 if the host falls short of its peers."}, labels, host.outlier);
  metrics.set({"fleet_gpus", "Cards that the drivers offer."}, labels, host.gpu_count);
  metrics.set({"fleet_run_timestamp_seconds", "When the host's latest run began."}, labels,
              host.time);
  metrics.set({"fleet_measured_timestamp_seconds", "The oldest of the GPUs' latest results."},
              labels, host.measured);
  for (const FleetFigure& figure : host.figures) {
    metrics.set({"fleet_figure_bytes_per_second", "A rate of several GPUs, such as their total."},
                labels.with("figure", figure.name).with("gpus", gpus_text(figure)), figure.rate);
  }
  for (const Finding& finding : host.findings) {
    metrics.set(finding_metric, with_finding(labels, finding), 1);
  }
  for (const FleetGpu& gpu : host.gpus) {
    const prometheus::Labels of_gpu = with_gpu(labels, gpu).with("model", gpu.model);
    add_rate(metrics, of_gpu.with("direction", Direction::h2d), gpu.h2d);
    add_rate(metrics, of_gpu.with("direction", Direction::d2h), gpu.d2h);
    metrics.set({"fleet_latency_seconds", "Median time of a small copy to the GPU."}, of_gpu,
                gpu.latency);
  }
}

}  // namespace

void FleetDocument::metrics(prometheus::Metrics& metrics) const {
  for (const FleetHost& host : fleet_.hosts) add_host(metrics, host);
  metrics.set_state({"report_verdict", "1 for the whole fleet's verdict."}, {}, "verdict",
                    fleet_.verdict);
  for (const Finding& finding : fleet_.findings) {
    metrics.set(finding_metric, with_finding(prometheus::Labels().with("host", ""), finding), 1);
  }
  for (const commands::Unreadable& input : fleet_.unreadable) {
    metrics.set({"fleet_unreadable", "1 for each input that could not be read."},
                prometheus::Labels().with("file", input.source), 1);
  }
  for (const FleetGroup& group : fleet_.groups) {
    metrics.set({"fleet_median_bytes_per_second", "Median rate of a model's GPUs."},
                prometheus::Labels()
                    .with("model", group.model)
                    .with("direction", group.direction)
                    .with("conditions", conditions_text(group)),
                group.median);
  }
  metrics.set_notes(prometheus::Labels().with("host", "").with("command", Command::report),
                    fleet_.notes);
}

}  // namespace pcie_bandwidth::formats
