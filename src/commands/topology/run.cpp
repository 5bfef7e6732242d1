#include "commands/topology/run.hpp"

#include <algorithm>
#include <utility>

#include "diagnose/diagnose.hpp"
#include "runner/gpu_binding.hpp"
#include "runner/inventory.hpp"
#include "runner/run_machine.hpp"

namespace pcie_bandwidth::commands {

using namespace runner;

namespace {

// Those that OpenCL offers or, if it offers none, those that it could.
std::vector<Gpu> worth_feeding(std::vector<Gpu> gpus, const Request& request) {
  const auto narrow_to = [&](const auto& wanted) {
    if (std::ranges::any_of(gpus, wanted)) std::erase_if(gpus, std::not_fn(wanted));
  };
  std::erase_if(gpus, [](const Gpu& gpu) { return gpu.kind == GpuKind::accelerator; });
  narrow_to([](const Gpu& gpu) { return gpu.index.has_value(); });
  if (request.gpus.empty() && !request.all_gpus) {
    narrow_to([](const Gpu& gpu) { return gpu.kind == GpuKind::discrete; });
  }
  return gpus;
}

}  // namespace

Run describe_topology(const Request& request, Run survey) {
  Run run = std::move(survey);
  const auto gpus = std::exchange(run.gpus, {});
  const auto chosen = choose_gpus(gpus, request);
  for (const std::size_t position : chosen) run.gpus.push_back(gpus[position]);
  for (std::size_t position = 0; position < gpus.size(); ++position) {
    if (gpus[position].index && std::ranges::count(chosen, position) == 0) {
      run.unchosen_gpus.push_back(gpus[position].pci);
    }
  }
  CoreAllocator allocator(run.host.nodes);
  for (const Gpu& gpu : worth_feeding(run.gpus, request)) {
    const CoreId core = allocator.near(gpu);
    const GpuBinding binding = make_binding(run.host.nodes, {}, core, std::nullopt, false);
    run.recommendations.push_back(
        {gpu.index, gpu.pci, core, node_of(run.host.nodes, core), binding.node});
  }
  return diagnose::diagnosed(std::move(run), request.expectations);
}

}  // namespace pcie_bandwidth::commands
