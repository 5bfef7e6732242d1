#include <algorithm>

#include "formats/view/labels.hpp"
#include "formats/view/pages.hpp"
#include "formats/view/run_parts.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

const Result* result_of(const Run& run, const Gpu& gpu, Direction direction) {
  const auto found = std::ranges::find_if(run.results, [&](const Result& result) {
    return result.key.gpu() == gpu.index && result.key.direction() == direction;
  });
  return found == run.results.end() ? nullptr : &*found;
}

std::optional<Rate> rate_of(const Result* result) { return result ? result->rate : std::nullopt; }

Cell rate_cell(const Gpu& gpu, const Result* result) {
  if (rate_of(result)) return {shown(result->rate)};
  if (!gpu.index) return {"absent"};
  if (gpu.skipped) return {"skipped"};
  if (gpu.failure) return status_cell({}, gpu.failure);
  return {unknown};
}

Figures rate_figures(const Run& run) {
  BarChart bars{"Rate (GB/s)", {}, {}, "the link's rate"};
  for (const Direction direction : both_directions) bars.series.push_back(words_for(direction));
  for (const Gpu& gpu : run.gpus) {
    if (!gpu.index) continue;
    BarGroup group{gpu_text(*gpu.index), {}, gb_s_of(link_rate(gpu))};
    for (const Direction direction : both_directions) {
      group.values.push_back(gb_s_of(rate_of(result_of(run, gpu, direction))));
    }
    bars.groups.push_back(std::move(group));
  }
  if (run.results.empty()) return {};
  return {{{"Each GPU against its link", std::move(bars)}}};
}

}  // namespace

Table verdict_table(const Run& run) {
  Table table{{{"GPU", Content::number}, {"Address", Content::prose}, {"Link"}}};
  for (const Direction direction : both_directions) {
    table.columns.push_back({name_text(direction) + " GB/s", Content::number});
    table.columns.push_back({"Of link", Content::number});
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

void describe_check(Page& page, const Run& run) {
  add(page.body, gpu_names(run));
  add(page.body, verdict_table(run));
  add_data_status(page.body, run,
                  joined({"Each GPU copied alone, host to device (h2d) and back (d2h).",
                          link_rates_sentence(run)},
                         " "));
  add(page.body, rate_figures(run));
}

}  // namespace pcie_bandwidth::formats::view
