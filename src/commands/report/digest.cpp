#include <algorithm>
#include <iterator>

#include "commands/report/parts.hpp"
#include "diagnose/rate_doubt.hpp"

namespace pcie_bandwidth::commands {

using namespace diagnose;

namespace {

// From here on, the cost of each copy is a percent or two at most. `check` and `soak` always pick a
// size that fills the link.
constexpr Bytes smallest_large_copy = 16_MiB;

std::string model_of(const Gpu& gpu) {
  if (!gpu.model) return gpu.name;
  return gpu.vendor ? *gpu.vendor + " " + *gpu.model : *gpu.model;
}

bool is_plain_copy(const Result& result) {
  return result.rate > Rate{} && result.key.memory == Memory::pinned &&
         result.key.engine == Engine::dma && !result.key.bidirectional;
}

FleetRate rate_of(const Run& run, const Gpu& gpu, const Result& result) {
  const bool small = result.key.size < smallest_large_copy && !gives_verdict(run);
  const auto node = result.key.placement.memory_node;
  return {.rate = *result.rate,
          .small_size = small ? std::optional(result.key.size) : std::nullopt,
          .copying = static_cast<unsigned>(result.key.alongside.size() + 1),
          .remote = node && gpu.numa_node && node != gpu.numa_node,
          .trusted = !rate_doubt(run, gpu),
          .may_be_cached = may_be_cached(result.key)};
}

FleetGpu digest_of(const Run& run, const Gpu& gpu) {
  FleetGpu digest{.index = gpu.index,
                  .model = model_of(gpu),
                  .kind = gpu.kind,
                  .pci = gpu.pci_ambiguous ? std::nullopt : gpu.pci,
                  .uuid = gpu.uuid,
                  .slot = gpu.slot,
                  .link = gpu.link.mode,
                  .link_under_load = gpu.link.under_load,
                  .busy = gpu.busy.value_or(false),
                  .verdict = gpu.verdict};
  const auto merit = [](const FleetRate& rate) {
    return std::tuple(plainness(rate), !rate.may_be_cached, rate.rate);
  };
  for (const Result& result : run.results) {
    if (result.key.gpu() != gpu.index || !is_plain_copy(result)) continue;
    const FleetRate rate = rate_of(run, gpu, result);
    auto& best = rate_in(digest, result.key.direction());
    if (!best || merit(rate) > merit(*best)) best = rate;
  }
  for (const Latency& latency : run.latencies) {
    if (latency.gpu == gpu.index && latency.kind == LatencyKind::h2d) {
      digest.latency = latency.median;
    }
  }
  return digest;
}

}  // namespace

RunDigest digest_of(const Run& run, const std::string& file) {
  RunDigest digest{.host = {.name = run.host.name.value_or(file),
                            .files = {file},
                            .commands = {run.command},
                            .time = run.host.time,
                            .complete = run.complete,
                            .cpu = run.host.cpu,
                            .kernel = run.host.kernel,
                            .verdict = run.verdict},
                   .unchosen_gpus = run.unchosen_gpus,
                   .notes = run.notes};
  FleetHost& host = digest.host;
  auto offered = static_cast<unsigned>(run.unchosen_gpus.size());
  for (const Gpu& gpu : run.gpus) {
    if (gpu.kind == GpuKind::accelerator) continue;
    host.gpus.push_back(digest_of(run, gpu));
    if (!host.driver) host.driver = gpu.driver;
    if (gpu.index) ++offered;
  }
  // The run's own count leaves out integrated GPUs and CPU devices.
  if (run.host.gpu_count || offered > 0) {
    host.gpu_count = std::min(offered, run.host.gpu_count.value_or(offered));
  }
  std::ranges::copy_if(run.findings, std::back_inserter(host.findings),
                       [](const Finding& finding) { return finding.severity > Severity::info; });
  for (const Tuning& tuning : run.own.get<std::vector<Tuning>>()) {
    if (const Gpu* gpu = find_gpu(run, tuning.gpu)) {
      digest.tunings.push_back({.model = model_of(*gpu), .host = host.name, .tuning = tuning});
    }
  }
  return digest;
}

}  // namespace pcie_bandwidth::commands
