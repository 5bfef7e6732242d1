#include "formats/run/metrics.hpp"
#include "commands/latency/command.hpp"

namespace pcie_bandwidth::formats::prometheus {

void latency_metrics(Metrics& metrics, const Run& run) {
  for (const Latency& latency : run.latencies) {
    const Labels labels = gpu_labels(run, latency.gpu).with("kind", latency.kind);
    constexpr Metric metric{"latency_seconds", "Time of one small copy or read."};
    metrics.set(metric, labels.with("statistic", "minimum"), latency.minimum);
    metrics.set(metric, labels.with("statistic", "median"), latency.median);
    metrics.set(metric, labels.with("statistic", "p99"), latency.p99);
  }
}

}  // namespace pcie_bandwidth::formats::prometheus
