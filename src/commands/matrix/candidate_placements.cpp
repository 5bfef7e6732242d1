#include "commands/matrix/candidate_placements.hpp"

#include <algorithm>
#include <tuple>

#include "diagnose/wander.hpp"
#include "model/statistics.hpp"

namespace pcie_bandwidth::commands {

using namespace runner;

namespace {

// A column's result in each direction; empty unless every direction has a rate.
using Column = std::vector<Result>;

Rate sum(const Column& column) {
  Rate total;
  for (const Result& result : column) total += *result.rate;
  return total;
}

bool as_fast_as(const Column& column, const Column& fastest) {
  return !column.empty() && std::ranges::equal(column, fastest, [](auto& one, auto& best) {
    return *one.rate >= *best.rate * (1 - chance_difference(one.samples, best.samples));
  });
}

bool within_wander_of(const Column& column, const Column& fastest, const Link& link) {
  return !column.empty() && std::ranges::equal(column, fastest, [&](auto& one, auto& best) {
    const double wander = diagnose::wander_between(link, one.samples, best.samples);
    return *one.rate >= *best.rate * (1 - run_to_run_noise - wander);
  });
}

std::vector<MatrixCell> rank(const Run& run, const std::vector<GpuBinding>& bindings,
                             const std::vector<Column>& columns) {
  const Column fastest = std::ranges::max(columns, {}, sum);
  std::vector<MatrixCell> cells;
  for (std::size_t at = 0; at < bindings.size(); ++at) {
    MatrixCell& cell = cells.emplace_back(MatrixCell{.gpu = bindings[at].gpu});
    cell.placement = {
        .core = bindings[at].core, .requested_node = bindings[at].node, .asked = true};
    for (const Result& result : columns[at]) {
      cell.placement = result.key.placement;
      (result.key.direction() == Direction::h2d ? cell.h2d : cell.d2h) = result.rate;
    }
    cell.equal_to_best = as_fast_as(columns[at], fastest);
  }
  // Among equals the GPU's own node is best, so that the advice does not change with the noise,
  // and then a core that no other GPU has been given.
  const auto own_node = find_gpu(run, bindings.front().gpu)->numa_node;
  const auto best = std::ranges::max_element(cells, {}, [&](const MatrixCell& cell) {
    const auto uses =
        std::ranges::count(run.recommendations, cell.placement.core, &Recommendation::core);
    return std::tuple(cell.equal_to_best, cell.placement.requested_node == own_node, -uses);
  });
  best->best = best->equal_to_best;
  const Rate best_rate = sum(columns[best - cells.begin()]);
  for (std::size_t at = 0; at < cells.size(); ++at) {
    if (!columns[at].empty()) cells[at].penalty = std::max(0.0, 1 - sum(columns[at]) / best_rate);
  }
  return cells;
}

}  // namespace

std::vector<GpuBinding> candidate_placements(const Session& session, const GpuBinding& usual) {
  const auto& nodes = session.machine().host.nodes;
  std::vector<GpuBinding> columns;
  for (const CoreId core : session.request().cores) {
    if (std::ranges::count(columns, core, &GpuBinding::core) > 0) continue;
    columns.push_back(make_binding(nodes, usual.gpu, core, std::nullopt, true));
  }
  if (!columns.empty()) return columns;
  for (const Node& node : nodes) {
    if (!node.memory_allowed) continue;
    const bool usual_core = node.allowed_cores.empty() || node_of(nodes, usual.core) == node.id;
    const CoreId core = usual_core ? usual.core : node.allowed_cores.front();
    columns.push_back(make_binding(nodes, usual.gpu, core, node.id, true));
  }
  return columns.empty() ? std::vector{usual} : columns;
}

std::vector<MatrixCell> compare_columns(Session& session, const std::vector<GpuBinding>& columns,
                                        const std::vector<Flow>& flows, TransferConfig copying) {
  const auto measure = [&](const GpuBinding& binding) {
    Column column;
    for (const Flow flow : flows) {
      copying.flow = flow;
      const Case plan = case_of({binding}, copying, session.iterations());
      for (const Result& result : session.measure(plan, Keep::faster)) {
        if (result.rate) column.push_back(result);
      }
    }
    return column.size() == flows.size() ? column : Column{};
  };
  std::vector<Column> measured;
  measured.reserve(columns.size());
  for (const GpuBinding& binding : columns) measured.push_back(measure(binding));
  const auto first_ranking = rank(session.run(), columns, measured);
  for (std::size_t at = 0; at < columns.size(); ++at) {
    if (first_ranking[at].equal_to_best || measured[at].empty()) continue;
    if (Column again = measure(columns[at]); !again.empty()) measured[at] = std::move(again);
  }
  auto cells = rank(session.run(), columns, measured);
  // Wander casts doubt on a penalty, but is no reason to recommend a cell that read slower.
  const Column fastest = std::ranges::max(measured, {}, sum);
  const Link& link = find_gpu(session.run(), columns.front().gpu)->link;
  for (std::size_t at = 0; at < cells.size(); ++at) {
    cells[at].equal_to_best |= within_wander_of(measured[at], fastest, link);
  }
  return cells;
}

}  // namespace pcie_bandwidth::commands
