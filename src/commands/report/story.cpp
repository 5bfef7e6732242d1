#include "commands/report/story.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "commands/run_document.hpp"
#include "formats/timestamp.hpp"
#include "formats/view/labels.hpp"

namespace pcie_bandwidth::commands {
namespace {

constexpr std::size_t most_runs_in_full = 16;
constexpr std::size_t most_history_lines = 30;

auto subject_of(const Run& run) {
  std::vector<std::optional<PciAddress>> addresses;
  for (const Gpu& gpu : run.gpus) {
    if (gpu.index) addresses.push_back(gpu.pci);
  }
  return std::pair(run.command, addresses);
}

void append(formats::view::Blocks& to, const formats::view::Blocks& more) {
  to.insert(to.end(), more.begin(), more.end());
}

}  // namespace

void Story::add(const std::string& host, Run run) {
  of_several_hosts_ |= host != host_.value_or(host);
  host_ = host;
  if (of_several_hosts_) {
    lines_.clear();
    runs_.clear();
    return;
  }
  Line& line = lines_.emplace_back(Line{run.host.time, run.command, {}, run.verdict, run.complete});
  for (const Gpu& gpu : run.gpus) {
    if (gpu.index) line.gpus.push_back(*gpu.index);
  }
  for (const Finding& finding : run.findings) {
    if (finding.severity > Severity::info && std::ranges::count(line.alarms, finding.code) == 0) {
      line.alarms.push_back(finding.code);
    }
  }
  const auto same = std::ranges::find(runs_, subject_of(run), subject_of);
  if (same != runs_.end()) {
    if (std::tie(same->host.time, same->verdict) >= std::tie(run.host.time, run.verdict)) return;
    runs_.erase(same);
  }
  const auto older =
      std::ranges::find_if(runs_, [&](const Run& kept) { return kept.host.time < run.host.time; });
  runs_.insert(older, std::move(run));
  if (runs_.size() > most_runs_in_full) runs_.pop_back();
}

formats::view::Table Story::history() const {
  using namespace formats::view;
  auto lines = lines_;
  std::ranges::stable_sort(lines, std::greater{}, &Line::time);
  lines.resize(std::min(lines.size(), most_history_lines));
  Table table{{{"Date"}, {"Verdict"}, {"Command"}, {"GPUs"}, {"Findings", Content::prose}}};
  for (const Line& line : lines) {
    std::vector<std::string> codes{line.complete ? "" : "cut short"};
    for (const FindingCode code : line.alarms) codes.push_back(name_text(code));
    table.rows.push_back({{{formats::minute_text(line.time)},
                           verdict_cell(line.verdict),
                           {name_text(line.command)},
                           {ranges_text(line.gpus)},
                           {joined(codes, ", ")}}});
  }
  drop_blank_columns(table);
  return table;
}

void Story::tell(formats::view::Page& page) const {
  namespace view = formats::view;
  view::add(page.body, view::Heading{lines_.size() > most_history_lines
                                         ? fmt::format("The latest {} of {} runs",
                                                       most_history_lines, lines_.size())
                                         : "Its runs, newest first"});
  view::add(page.body, history());
  for (const Run& run : runs_) {
    // Alarms that still stand are among the report's own findings.
    Run shown = run;
    std::erase_if(shown.findings, [](const Finding& one) { return one.severity > Severity::info; });
    const view::Page own = RunDocument(shown).page();
    view::add(page.body, view::Heading{fmt::format("{}, {}", name_of(run.command), own.date)});
    for (const auto* part : {&own.notes, &own.body, &own.findings}) append(page.body, *part);
    // The report's verdict takes the place of the run's.
    for (const view::Block& block : own.conclusion) {
      if (!run.verdict || !std::holds_alternative<view::Notice>(block)) page.body.push_back(block);
    }
    if (&run == &runs_.front()) append(page.appendix, own.appendix);
  }
}

}  // namespace pcie_bandwidth::commands
