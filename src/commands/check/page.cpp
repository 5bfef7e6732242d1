#include "formats/run/page.hpp"
#include "commands/check/command.hpp"
#include "formats/view/labels.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

Figures rate_figures(const Run& run) {
  BarChart bars{"Rate (GB/s)", {}, {}, "the link's rate"};
  for (const Direction direction : both_directions) bars.series.push_back(words_for(direction));
  for (const Gpu& gpu : run.gpus) {
    if (!gpu.index) continue;
    BarGroup group{gpu_text(*gpu.index), {}, gb_s_of(link_rate(gpu))};
    for (const Direction direction : both_directions) {
      const Result* result = result_of(run, gpu, direction);
      group.values.push_back(result != nullptr ? gb_s_of(result->rate) : std::nullopt);
    }
    bars.groups.push_back(std::move(group));
  }
  if (run.results.empty()) return {};
  return {{{"Each GPU against its link", std::move(bars)}}};
}

}  // namespace

void check_page(Page& page, const Run& run) {
  add(page.body, gpu_names(run));
  add(page.body, verdict_table(run));
  add_data_status(page.body, run,
                  joined({"Each GPU copied alone, host to device (h2d) and back (d2h).",
                          link_rates_sentence(run)},
                         " "));
  add(page.body, rate_figures(run));
}

}  // namespace pcie_bandwidth::formats::view
