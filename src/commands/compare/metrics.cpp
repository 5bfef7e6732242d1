#include "commands/compare/command.hpp"
#include "formats/prometheus.hpp"

namespace pcie_bandwidth::formats {
namespace {

void add_case(prometheus::Metrics& metrics, const prometheus::Labels& gpu,
              const ComparedCase& compared) {
  const prometheus::Labels labels = gpu.with("case", compared.name);
  metrics.set({"compare_change_ratio", "Change of the figure, as a share of the old one."}, labels,
              compared.change);
  metrics.set_state({"compare_outcome", "1 for the case's outcome."}, labels, "outcome",
                    std::optional(compared.outcome));
}

}  // namespace

void ComparisonDocument::metrics(prometheus::Metrics& metrics) const {
  const prometheus::Labels labels = prometheus::Labels().with("host", comparison_.after.host);
  metrics.set({"compare_regression", "1 if a case got worse, a GPU has gone, or a finding is new."},
              labels, is_regression(comparison_));
  for (const Finding& finding : comparison_.findings) {
    metrics.set({"compare_new_finding", "1 for each new warning or failure."},
                with_finding(labels, finding), 1);
  }
  for (const ComparedGpu& gpu : comparison_.gpus) {
    const prometheus::Labels of_gpu = with_gpu(labels, gpu);
    metrics.set({"compare_gpu_gone", "1 if the GPU has gone."}, of_gpu,
                gpu.presence == Presence::gone);
    for (const ComparedCase& compared : gpu.cases) add_case(metrics, of_gpu, compared);
  }
  metrics.set_notes(labels.with("command", Command::compare), comparison_.notes);
}

}  // namespace pcie_bandwidth::formats
