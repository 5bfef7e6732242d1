#include <algorithm>
#include "formats/run/page.hpp"
#include "formats/view/labels.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

std::optional<Rate> rate_of(const Result* result) { return result ? result->rate : std::nullopt; }

Cell rate_cell(const Gpu& gpu, const Result* result) {
  if (rate_of(result)) return {shown(result->rate)};
  if (!gpu.index) return {"absent"};
  if (gpu.skipped) return {"skipped"};
  if (gpu.failure) return status_cell({}, gpu.failure);
  return {unknown};
}

}  // namespace

const Result* result_of(const Run& run, const Gpu& gpu, Direction direction) {
  const auto found = std::ranges::find_if(run.results, [&](const Result& result) {
    return result.key.gpu() == gpu.index && result.key.direction() == direction;
  });
  return found == run.results.end() ? nullptr : &*found;
}

Table verdict_table(const Run& run) {
  Table table{{{"GPU", Content::number}, {"Address", Content::prose}, {"Link"}}};
  for (const Direction direction : both_directions) {
    table.columns.push_back({name_text(direction) + " GB/s", Content::number});
    table.columns.push_back({"% of link", Content::number});
  }
  table.columns.push_back({"Verdict"});
  for (const Gpu& gpu : run.gpus) {
    Row row{{{gpu.index ? id_text(*gpu.index) : not_applicable},
             {address_text(gpu)},
             {link_text(gpu)}}};
    for (const Direction direction : both_directions) {
      const Result* result = result_of(run, gpu, direction);
      row.cells.push_back(rate_cell(gpu, result));
      row.cells.push_back({share_text(rate_of(result), link_rate(gpu))});
    }
    row.cells.push_back(verdict_cell(gpu.verdict));
    table.rows.push_back(std::move(row));
  }
  drop_blank_columns(table);
  return table;
}

}  // namespace pcie_bandwidth::formats::view
