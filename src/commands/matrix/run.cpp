#include "commands/matrix/run.hpp"

#include <fmt/core.h>

#include "commands/matrix/candidate_placements.hpp"
#include "runner/sizing.hpp"

namespace pcie_bandwidth::commands {

using namespace runner;

namespace {

// Every GPU was tried from the same core of a node, but each should get its own.
Recommendation recommend(const Run& run, const MatrixCell& best, CoreAllocator& allocator) {
  const auto core_node = node_of(run.host.nodes, best.placement.core);
  const auto own_core = core_node && !run.own.get<std::optional<Matrix>>()->by_core
                            ? allocator.on(*core_node)
                            : std::nullopt;
  return {best.gpu, find_gpu(run, best.gpu)->pci, own_core.value_or(best.placement.core), core_node,
          best.placement.requested_node};
}

// Two columns that got the same pages would look equal for no good reason.
void note_misplaced_pages(Run& run) {
  for (const MatrixCell& cell : run.own.get<std::optional<Matrix>>()->cells) {
    const Placement& place = cell.placement;
    if (!place.requested_node || !place.memory_node || place.requested_node == place.memory_node)
      continue;
    run.notes.push_back(fmt::format(
        "Memory for GPU {} was asked for on node {} but found on node {}, so the columns do not "
        "compare what they name. The driver, or a container, has overruled the placement.",
        cell.gpu, *place.requested_node, *place.memory_node));
    return;
  }
}

}  // namespace

Answer run_matrix(Session& session) {
  Answer answer;
  const Request& request = session.request();
  const auto flows = request.flows.empty() ? std::vector{Flow::h2d, Flow::d2h} : request.flows;
  Run& run = session.run();
  const Buffers buffers{.host = static_cast<unsigned>(run.host.nodes.size())};
  const Bytes capacity = choose_capacity(session, buffers, plateau_size);
  run.own.edit<std::optional<Matrix>>() = Matrix{.by_core = !request.cores.empty()};
  std::size_t cases = 1;
  for (const GpuBinding& binding : session.bindings())
    cases += candidate_placements(session, binding).size() * flows.size();
  session.expect_cases(cases);

  const Probe probe(session, capacity, choose_span(session, buffers));
  CoreAllocator allocator(run.host.nodes);
  for (const GpuBinding& binding : session.bindings()) {
    const auto columns = candidate_placements(session, binding);
    const Bytes size = probe.size_for(binding.gpu);
    const TransferConfig copying =
        session.copying({}, size, capacity, probe.buffer_slots_for(binding.gpu, size));
    for (const MatrixCell& cell : compare_columns(session, columns, flows, copying)) {
      run.own.edit<std::optional<Matrix>>()->cells.push_back(cell);
      if (cell.best) answer.recommendations.push_back(recommend(run, cell, allocator));
    }
  }
  note_misplaced_pages(run);
  answer.own = run.own;
  return answer;
}

}  // namespace pcie_bandwidth::commands
