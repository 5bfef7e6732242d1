#include "formats/lookup.hpp"
#include "formats/prometheus/metrics.hpp"
#include "model/statistics.hpp"

namespace pcie_bandwidth::formats::prometheus {
namespace {

class RunMetrics {
 public:
  explicit RunMetrics(const Run& run)
      : run_(run), labels_(Labels().with("host", run.host.name).with("command", run.command)) {}

  Metrics collect() && {
    add_run();
    for (const Gpu& gpu : run_.gpus) add(gpu);
    for (const Result& result : run_.results) add(result);
    for (const Total& total : run_.totals) add(total);
    for (const Contention& contention : run_.own.get<std::vector<Contention>>()) add(contention);
    for (const Soak& soak : run_.soaks) add(soak);
    for (const Latency& latency : run_.latencies) add(latency);
    for (const Tuning& tuning : run_.own.get<std::vector<Tuning>>()) add(tuning);
    return std::move(metrics_);
  }

 private:
  Labels labels_of(GpuIndex index) const {
    const Gpu* gpu = find_gpu(run_, index);
    return with_gpu(labels_, gpu != nullptr ? *gpu : Gpu{.index = index});
  }

  // A size that the command chose by the clock would start a new series on every run.
  Labels with_method(const Labels& labels, const auto& measured) const {
    const bool asked = run_.command == Command::measure || run_.command == Command::tune;
    return labels.with("memory", measured.memory)
        .with("engine", measured.engine)
        .with("size_bytes", asked ? std::optional(measured.size) : std::nullopt);
  }

  void add_run() {
    metrics_.set({"run_timestamp_seconds", "When the run began."}, labels_, run_.host.time);
    metrics_.set({"run_complete", "0 if the run was cut short."}, labels_, run_.complete);
    metrics_.set({"run_info", "What ran, and on what."},
                 labels_.with("version", run_.host.program_version)
                     .with("cpu", run_.host.cpu)
                     .with("kernel", run_.host.kernel),
                 1);
    metrics_.set({"gpus", "Cards that OpenCL offers."}, labels_, run_.host.gpu_count);
    metrics_.set_state({"verdict", "1 for the run's verdict."}, labels_, "verdict", run_.verdict);
    for (const Finding& finding : run_.findings) {
      metrics_.set({"finding", "1 for each finding."}, with_finding(labels_, finding), 1);
    }
    metrics_.set_notes(labels_, run_.notes);
  }

  void add(const Gpu& gpu) {
    const Labels labels = with_gpu(labels_, gpu);
    metrics_.set({"gpu_info", "Which card this is."},
                 labels.with("name", gpu.name)
                     .with("kind", gpu.kind)
                     .with("uuid", gpu.uuid)
                     .with("slot", gpu.slot)
                     .with("driver", gpu.driver),
                 1);
    metrics_.set_state({"gpu_verdict", "1 for the GPU's verdict."}, labels, "verdict", gpu.verdict);
    const Link& link = gpu.link;
    metrics_.set({"link_generation", "PCIe generation of the slowest link."}, labels,
                 link.mode.generation);
    metrics_.set({"link_lanes", "Width of the slowest link."}, labels, link.mode.width);
    metrics_.set({"link_bytes_per_second", "Rate of the slowest link, after encoding."}, labels,
                 link.rate);
    if (!link.watched) return;
    for (const Hop& hop : link.hops) {
      for (const ErrorCount& errors : hop.errors) {
        metrics_.set({"link_errors", "How far an error counter rose during the run."},
                     labels.with("device", errors.device).with("kind", errors.kind), errors.count);
      }
    }
  }

  void add(const Result& result) {
    if (result.key.staging) return;  // steps of a search, whose winner is among the advice
    const bool by_core =
        run_.own.get<std::optional<Matrix>>() && run_.own.get<std::optional<Matrix>>()->by_core;
    const Labels labels =
        with_method(labels_of(result.key.gpu())
                        .with("direction", result.key.direction())
                        .with("bidirectional", result.key.bidirectional),
                    result.key)
            .with("alongside", ranges_text(result.key.alongside))
            .with("node", run_.own.get<std::optional<Matrix>>()
                              ? result.key.placement.requested_node
                              : std::nullopt)
            .with("core", by_core ? std::optional(result.key.placement.core) : std::nullopt);
    metrics_.set({"transfer_bytes_per_second", "Median transfer rate."}, labels, result.rate);
    metrics_.set({"transfer_spread_ratio", "Median distance of the samples from their median."},
                 labels, spread(result.samples));
    metrics_.set({"transfer_verified", "0 if the data arrived damaged."}, labels, result.verified);
  }

  void add(const Total& total) {
    metrics_.set(
        {"simultaneous_bytes_per_second", "What these GPUs moved at the same time."},
        with_method(labels_.with("gpus", ranges_text(total.gpus)).with("direction", total.flow),
                    total),
        total.rate);
  }

  void add(const Contention& contention) {
    for (const SharingGroup& group : contention.groups) {
      metrics_.set({"shared_capacity_bytes_per_second", "Limit of GPUs that slow each other."},
                   labels_.with("gpus", ranges_text(group.gpus))
                       .with("direction", contention.direction)
                       .with("device", group.device),
                   group.capacity);
    }
  }

  void add(const Soak& soak) {
    const Labels labels = labels_of(soak.gpu);
    metrics_.set({"soak_duration_seconds", "How long the soak has run."}, labels, soak.elapsed);
    metrics_.set({"soak_verified_bytes", "Data moved and checked."}, labels, soak.verified);
    metrics_.set({"soak_corrupt_turns", "Checks that found damage."}, labels, soak.corrupt_turns);
  }

  void add(const Latency& latency) {
    const Labels labels = labels_of(latency.gpu).with("kind", latency.kind);
    constexpr Metric metric{"latency_seconds", "Time of one small copy or read."};
    metrics_.set(metric, labels.with("statistic", "minimum"), latency.minimum);
    metrics_.set(metric, labels.with("statistic", "median"), latency.median);
    metrics_.set(metric, labels.with("statistic", "p99"), latency.p99);
  }

  void add(const Tuning& tuning) {
    const Labels gpu = labels_of(tuning.gpu);
    metrics_.set({"tune_overlap_gain_ratio", "Both directions at once over taking turns."}, gpu,
                 tuning.overlap_gain);
    for (const DirectionTuning& way : tuning.directions) {
      const Labels labels = gpu.with("direction", way.direction);
      constexpr Metric rate{"tune_bytes_per_second", "Best rate of each method."};
      metrics_.set(rate, labels.with("method", "pinned"), way.peak);
      metrics_.set(rate, labels.with("method", "pageable"), way.pageable);
      metrics_.set(rate, labels.with("method", "staged"), way.staged);
      metrics_.set(rate, labels.with("method", "kernel"), way.kernel_peak);
      constexpr Metric size{"tune_size_bytes", "Smallest transfer to reach a share of the peak."};
      metrics_.set(size, labels.with("share", "0.9"), way.size_90);
      metrics_.set(size, labels.with("share", "0.99"), way.size_99);
      metrics_.set({"tune_staging_threads", "Best number of staging threads."}, labels,
                   member_of(way.staging, &Staging::threads));
      metrics_.set({"tune_staging_chunk_bytes", "Best size of a staging chunk."}, labels,
                   member_of(way.staging, &Staging::chunk));
    }
  }

  const Run& run_;
  Labels labels_;
  Metrics metrics_;
};

}  // namespace

Metrics metrics_of(const Run& run) { return RunMetrics(run).collect(); }

}  // namespace pcie_bandwidth::formats::prometheus
