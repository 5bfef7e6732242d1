#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "formats/view/labels.hpp"
#include "formats/view/run_parts.hpp"
#include "model/case_text.hpp"
#include "model/statistics.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

// A row, and what decides its place.
struct Entry {
  Flow flow = Flow::h2d;
  Memory memory = Memory::pinned;
  Engine engine = Engine::dma;
  Bytes size;
  std::pair<std::ptrdiff_t, Flow> stream;  // the GPU's position and direction; totals come last
  std::optional<Rate> rate;
  std::vector<Cell> cells;
};

std::string spread_text(const Result& result) {
  const auto fraction = spread(result.samples);
  return fraction && result.rate ? fmt::format("±{:.1f}%", 100 * *fraction) : not_applicable;
}

Entry entry_of(const Run& run, const Result& result) {
  const auto position =
      std::ranges::find(run.gpus, std::optional(result.key.gpu()), &Gpu::index) - run.gpus.begin();
  return {result.key.bidirectional ? Flow::bidir : flow_of(result.key.direction()),
          result.key.memory,
          result.key.engine,
          result.key.size,
          {position, flow_of(result.key.direction())},
          result.rate,
          {{id_text(result.key.gpu())},
           {way_text(result)},
           {name_text(result.key.memory)},
           {name_text(result.key.engine)},
           {to_string(result.key.size)},
           {result.problem && !result.rate ? not_applicable : shown(result.rate)},
           {spread_text(result)},
           {share_text(result.rate, link_rate(run, result.key.gpu()))},
           status_cell(result.verified, result.problem)}};
}

Entry entry_of(const Run& run, const Total& total) {
  const bool alone = total.gpus.size() == 1;
  return {total.flow,
          total.memory,
          total.engine,
          total.size,
          {std::ssize(run.gpus), total.flow},
          total.rate,
          {{alone ? id_text(total.gpus.front()) : "total", alone ? Tone::plain : Tone::strong},
           {name_text(total.flow) + (total.flow == Flow::bidir ? " sum" : "")},
           {name_text(total.memory)},
           {name_text(total.engine)},
           {to_string(total.size)},
           {gb_s_text(total.rate), Tone::strong},
           {},
           {},
           {}}};
}

// A sweep reads by size down each stream; otherwise the streams of a case stand together.
using GroupKey = std::tuple<Flow, Memory, Engine, Bytes, std::pair<std::ptrdiff_t, Flow>>;
std::map<GroupKey, std::vector<Entry>> grouped(const Run& run) {
  std::map<GroupKey, std::vector<Entry>> groups;
  const auto file = [&](Entry entry) {
    const bool sweep = !run.own.get<std::vector<Sweep>>().empty();
    const GroupKey key{entry.flow, entry.memory, entry.engine, sweep ? Bytes{} : entry.size,
                       sweep ? entry.stream : decltype(entry.stream){}};
    groups[key].push_back(std::move(entry));
  };
  for (const Result& result : run.results) file(entry_of(run, result));
  for (const Total& total : run.totals) file(entry_of(run, total));
  for (auto& [key, entries] : groups) {
    std::ranges::stable_sort(
        entries, {}, [](const Entry& entry) { return std::pair(entry.size, entry.stream); });
  }
  return groups;
}

// Bars share one scale, but for those of totals, which would dwarf the rest.
Rate full_bar(const Run& run, const std::vector<Entry>& group) {
  Rate highest;
  for (const Result& result : run.results)
    highest = std::max(highest, result.rate.value_or(Rate{}));
  for (const Entry& entry : group) highest = std::max(highest, entry.rate.value_or(Rate{}));
  return highest;
}

}  // namespace

Table results_table(const Run& run) {
  Table table{.columns = {{"GPU", Content::number},
                          {"Direction"},
                          {"Memory"},
                          {"Engine"},
                          {"Size", Content::number},
                          {"GB/s", Content::number},
                          {"Spread", Content::number},
                          {"Of link", Content::number},
                          {"Status"}},
              .key_columns = method_columns + 1};
  bool after_long_group = false;
  for (auto& [key, group] : grouped(run)) {
    const Rate full = full_bar(run, group);
    for (Entry& entry : group) {
      Row row{std::move(entry.cells)};
      row.starts_group = &entry == &group.front() && (after_long_group || group.size() > 1);
      if (!run.own.get<std::vector<Sweep>>().empty() && entry.rate && full > Rate{})
        row.bar = *entry.rate / full;
      table.rows.push_back(std::move(row));
    }
    after_long_group = group.size() > 1;
  }
  drop_blank_columns(table);
  drop_constant_columns(table, method_columns);
  return table;
}

}  // namespace pcie_bandwidth::formats::view
