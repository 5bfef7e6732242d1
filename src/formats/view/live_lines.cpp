#include "formats/view/live_lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "formats/outside_text.hpp"
#include "formats/view/labels.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

constexpr unsigned unlimited_columns = 10'000;

bool is_in_trouble(const GpuStatus& gpu) { return gpu.failing || gpu.errors > 0U; }

Row status_row(const GpuStatus& gpu) {
  const auto or_dash = [](const auto& value) { return value ? shown(value) : not_applicable; };
  const auto mode_text = [](const LinkMode& mode) {
    return mode == LinkMode{} ? not_applicable : to_string(mode);
  };
  return {{{id_text(gpu.gpu)},
           {or_dash(gpu.pci)},
           {mode_text(gpu.link)},
           {mode_text(gpu.max_link), Tone::quiet},
           {or_dash(gpu.h2d)},
           {or_dash(gpu.d2h)},
           {gpu.errors ? std::to_string(*gpu.errors) : not_applicable,
            gpu.errors > 0U ? Tone::warn : Tone::plain},
           {gpu.state, gpu.failing ? Tone::bad : Tone::plain}}};
}

std::string cut_to(std::string_view text, std::size_t width) {
  const std::string line = printable(text);
  return width_of(line) <= width ? line : wrapped(line, width).front();
}

Lines status_lines(const std::vector<GpuStatus>& gpus, const Style& style) {
  Table table{{{"GPU", Content::number},
               {"Address"},
               {"Link"},
               {"Max link"},
               {"h2d GB/s", Content::number},
               {"d2h GB/s", Content::number},
               {"Errors", Content::number},
               {"State"}}};
  std::ranges::transform(gpus, std::back_inserter(table.rows), status_row);
  const auto plain_lines = [&] { return table_lines(table, {.columns = unlimited_columns}); };
  const auto fits = [&] {
    return std::ranges::all_of(plain_lines(),
                               [&](const auto& line) { return width_of(line) <= style.columns; });
  };
  for (const std::string_view spare : {"Max link", "Address", "d2h GB/s", "h2d GB/s", "State"}) {
    if (fits()) return table_lines(table, {style.colour, unlimited_columns});
    erase_column(table,
                 std::ranges::find(table.columns, spare, &Column::title) - table.columns.begin());
  }
  Lines lines = plain_lines();
  for (std::string& line : lines) line = cut_to(line, style.columns);
  return lines;
}

}  // namespace

Lines live_lines(LiveView view, const Style& style, std::size_t height) {
  constexpr std::size_t header_and_footer = 2;
  const std::size_t room = height - std::min(height, header_and_footer);
  if (view.gpus.size() > room) {
    view.footer = fmt::format("{} of {} GPUs shown. {}", room, view.gpus.size(), view.footer);
    std::ranges::stable_partition(view.gpus, is_in_trouble);
    view.gpus.resize(room);
  }
  Lines lines = view.gpus.empty() ? Lines{} : status_lines(view.gpus, style);
  const std::size_t events = std::min(view.events.size(), room - view.gpus.size());
  for (const std::string& event : std::span(view.events).last(events)) {
    lines.push_back(cut_to(event, style.columns));
  }
  lines.push_back(cut_to(view.footer, style.columns));
  return lines;
}

}  // namespace pcie_bandwidth::formats::view
