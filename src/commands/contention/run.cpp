#include "commands/contention/run.hpp"

#include <algorithm>

#include "commands/contention/shared_uplink.hpp"
#include "commands/contention/sharing.hpp"
#include "runner/sizing.hpp"

namespace pcie_bandwidth::commands {

using namespace runner;

namespace {

// A GPU that has no rate ends the search, which starts again without it.
struct Dropout : std::exception {
  explicit Dropout(GpuIndex which) : gpu(which) {}
  GpuIndex gpu;
};

JointRates measure_jointly(Session& session, const Probe& probe, const std::vector<GpuIndex>& gpus,
                           const TransferConfig& copying) {
  auto bindings = session.bindings();
  std::erase_if(bindings, [&](const GpuBinding& binding) {
    return std::ranges::count(gpus, binding.gpu) == 0;
  });
  Case plan = case_of(bindings, copying, session.iterations());
  for (StreamPlan& stream : plan.streams) {
    stream.spec.buffer_slots = probe.buffer_slots_for(stream.gpu, copying.size);
  }
  JointRates rates;
  for (const Result& result : session.measure(plan)) {
    if (result.rate && session.usable(result.key.gpu()))
      rates.total = rates.of[result.key.gpu()] = *result.rate;
  }
  for (const GpuIndex gpu : gpus) {
    if (!rates.of.contains(gpu)) throw Dropout(gpu);
  }
  if (gpus.size() > 1) rates.total = session.run().totals.back().rate;
  return rates;
}

std::optional<Contention> search(Session& session, const Probe& probe, std::vector<GpuIndex> gpus,
                                 const TransferConfig& copying) {
  while (!gpus.empty()) {
    try {
      if (gpus.size() == 1) {
        measure_jointly(session, probe, gpus, copying);  // the survivor still gets its rate
        break;
      }
      return find_sharing(
          gpus, [&](const auto& some) { return measure_jointly(session, probe, some, copying); });
    } catch (const Dropout& dropout) {
      std::erase(gpus, dropout.gpu);
    }
  }
  return std::nullopt;
}

}  // namespace

Answer run_contention(Session& session) {
  Answer answer;
  const Request& request = session.request();
  const auto flows = request.flows.empty() ? std::vector{Flow::h2d} : request.flows;
  Run& run = session.run();
  if (session.bindings().size() > 1) {
    const Bytes capacity = choose_capacity(session, {}, plateau_size);
    session.expect_cases(1 + flows.size() * 4 * session.bindings().size());
    const Probe probe(session, capacity, choose_span(session, {}));
    std::vector<GpuIndex> gpus;
    Bytes size = capacity;
    for (const GpuBinding& binding : session.bindings()) {
      gpus.push_back(binding.gpu);
      size = std::min(size, probe.size_for(binding.gpu));
    }
    std::ranges::sort(gpus, {},
                      [&](GpuIndex gpu) { return std::pair(session.card(gpu).gpu.pci, gpu); });
    for (const Flow flow : flows) {
      auto found = search(session, probe, gpus, session.copying(flow, size, capacity));
      if (!found) continue;
      found->direction = flow == Flow::h2d ? Direction::h2d : Direction::d2h;
      answer.own.edit<std::vector<Contention>>().push_back(
          with_shared_hops(run, std::move(*found)));
    }
  }
  if (answer.own.edit<std::vector<Contention>>().empty()) {
    run.notes.emplace_back(
        "With fewer than two GPUs to copy at once, there is nothing to compare.");
  }
  answer.findings = find_shared_uplinks(run, answer.own.get<std::vector<Contention>>());
  return answer;
}

}  // namespace pcie_bandwidth::commands
