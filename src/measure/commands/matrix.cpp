#include <fmt/core.h>

#include "../columns.hpp"
#include "../sizing.hpp"
#include "each.hpp"

namespace pcie_bandwidth::measure {
namespace {

// Every GPU was tried from the same core of a node, but each should get its own.
Recommendation recommend(const Run& run, const MatrixCell& best, CoreDealer& dealer) {
  const auto core_node = node_of(run.host.nodes, best.placement.core);
  const auto own_core = core_node && !run.matrix->by_core ? dealer.on(*core_node) : std::nullopt;
  return {best.gpu, find_gpu(run, best.gpu)->pci, own_core.value_or(best.placement.core), core_node,
          best.placement.requested_node};
}

// Two columns that got the same pages would look equal for no good reason.
void note_misplaced_pages(Run& run) {
  for (const MatrixCell& cell : run.matrix->cells) {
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

void run_matrix(Session& session) {
  const Request& request = session.request();
  const auto flows = request.flows.empty() ? std::vector{Flow::h2d, Flow::d2h} : request.flows;
  Run& run = session.run();
  const Buffers buffers{.host = static_cast<unsigned>(run.host.nodes.size())};
  const Bytes capacity = choose_capacity(session, buffers, plateau_size);
  run.matrix = Matrix{.by_core = !request.cores.empty()};
  std::size_t cases = 1;
  for (const Seat& seat : session.seats())
    cases += columns_for(session, seat).size() * flows.size();
  session.expect_cases(cases);

  const Probe probe(session, capacity, choose_span(session, buffers));
  CoreDealer dealer(run.host.nodes);
  for (const Seat& seat : session.seats()) {
    const auto columns = columns_for(session, seat);
    const Bytes size = probe.size_for(seat.gpu);
    const Copying copying =
        session.copying({}, size, capacity, probe.stretches_for(seat.gpu, size));
    for (const MatrixCell& cell : compare_columns(session, columns, flows, copying)) {
      run.matrix->cells.push_back(cell);
      if (cell.best) run.recommendations.push_back(recommend(run, cell, dealer));
    }
  }
  note_misplaced_pages(run);
}

}  // namespace pcie_bandwidth::measure
