#include <fmt/core.h>

#include <map>
#include <utility>

#include "commands/report/command.hpp"
#include "commands/report/host_views.hpp"
#include "commands/report/parts.hpp"
#include "commands/tune/command.hpp"
#include "formats/timestamp.hpp"
#include "formats/view/groups.hpp"
#include "formats/view/labels.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

// Past this many, a terminal gets only the news, and documents fold the rest away.
constexpr std::size_t most_hosts_in_full = 12;
constexpr std::size_t most_hosts_with_notices = 6;
constexpr std::size_t most_fleet_notices = 3;
constexpr std::size_t most_reasons = 3;
constexpr std::size_t most_charts = 24;

std::string model_text(const FleetGroup& group) {
  return joined({group.model, conditions_text(group)}, ", ");
}

Row distribution_row(std::string model, std::string what, const auto& group) {
  return {{{std::move(model)},
           {std::move(what)},
           {std::to_string(group.rates.size())},
           {gb_s_text(group.rates.front())},
           {gb_s_text(group.median)},
           {gb_s_text(group.rates.back())},
           {group.threshold ? shown(group.threshold) : "too few"}}};
}

Table groups_table(const Fleet& fleet) {
  Table table{.columns = {{"Model", Content::prose},
                          {"Rate"},
                          {"Count", Content::number},
                          {"Lowest", Content::number},
                          {"Median", Content::number},
                          {"Highest", Content::number},
                          {"Outlier below", Content::number}},
              .key_columns = 2};
  for (const FleetGroup& group : fleet.groups) {
    table.rows.push_back(distribution_row(model_text(group), name_text(group.direction), group));
  }
  for (const FigureGroup& group : fleet.figure_groups) {
    table.rows.push_back(
        distribution_row(fmt::format("{} × {}", group.gpu_count, group.model), group.name, group));
  }
  return table;
}

Figures distributions(const Fleet& fleet) {
  Figures figures;
  for (const FleetGroup& group : fleet.groups) {
    if (figures.charts.size() == most_charts) break;
    Histogram histogram{"Rate (GB/s)", "GPUs"};
    histogram.middle = Level{"median, " + to_string(group.median), group.median.gb_s()};
    for (const Rate rate : group.rates) histogram.values.push_back(rate.gb_s());
    figures.charts.push_back(
        {model_text(group) + ", " + words_for(group.direction), std::move(histogram)});
  }
  return figures;
}

Table tunings_table(const Fleet& fleet) {
  Table table{.columns = {{"Model", Content::prose},
                          {"Direction"},
                          {"Peak GB/s", Content::number},
                          {"90% at", Content::number},
                          {"99% at", Content::number},
                          {"Pageable GB/s", Content::number},
                          {"Staged GB/s", Content::number},
                          {"Staged with", Content::prose},
                          {"Kernel wins at", Content::prose},
                          {"Found on", Content::prose}},
              .key_columns = 2};
  for (const ModelTuning& best : fleet.tunings) {
    for (const DirectionTuning& found : best.tuning.directions) {
      table.rows.push_back(
          {{{best.model},
            {name_text(found.direction)},
            {shown(found.peak)},
            {shown(found.size_90)},
            {shown(found.size_99)},
            {shown(found.pageable)},
            {shown(found.staged)},
            {found.staging ? staging_text(*found.staging) : unknown},
            {found.kernel_peak ? winning_sizes(found) : unknown},
            {fmt::format("{}, best of {}", best.host, counted(best.gpus_tuned, "GPU"))}}});
    }
  }
  return table;
}

bool is_large(const Fleet& fleet) { return fleet.hosts.size() > most_hosts_in_full; }

void add_fleet_findings(Page& page, const Fleet& fleet) {
  std::size_t unreadable = 0;
  for (const Finding& finding : fleet.findings) {
    const bool is_file = finding.code == FindingCode::unreadable_result;
    if (!is_file || ++unreadable <= most_fleet_notices) add_finding(page, finding);
  }
  std::vector<std::string> others;
  for (std::size_t at = most_fleet_notices; at < fleet.unreadable.size(); ++at) {
    others.push_back(fleet.unreadable[at].source);
  }
  if (!others.empty())
    add(page.findings, Paragraph{"Also unreadable: " + commands::some_of(others) + '.'});
}

// In a large fleet, each of the worst hosts gets its worst finding, and the others are counted.
void add_news(Page& page, const Fleet& fleet) {
  Groups<FindingCode, std::string> others;
  std::size_t told = 0;
  for (const FleetHost& host : fleet.hosts) {
    if (host.findings.empty()) continue;
    std::vector<FindingCode> codes;
    for (const Finding& finding : host.findings) add_once(codes, finding.code);
    if (++told > most_hosts_with_notices) {
      for (const FindingCode code : codes) members(others, code).push_back(host.name);
      continue;
    }
    Notice notice = notices_of(host).front();
    notice.action.clear();
    std::vector<std::string> more;
    for (const FindingCode code : std::span(codes).subspan(1)) more.push_back(name_text(code));
    if (!more.empty()) notice.message += fmt::format(" Also {}.", listed(more));
    add(page.findings, std::move(notice));
  }
  Bullets counts;
  for (const auto& [code, hosts] : others) {
    counts.items.push_back(fmt::format("{} on {}: {}.", name_of(code),
                                       counted(hosts.size(), "more host"),
                                       commands::some_of(hosts)));
  }
  add(page.findings, std::move(counts));
}

void add_host_findings(Page& page, const Fleet& fleet) {
  if (is_large(fleet)) return add_news(page, fleet);
  for (const FleetHost& host : fleet.hosts) {
    auto notices = fleet.hosts.size() == 1 ? every_notice_of(host) : notices_of(host);
    for (Notice& notice : notices) add_notice(page, std::move(notice));
  }
}

// For the hosts that have no finding to explain why they do not pass.
void add_reasons(Page& page, const Fleet& fleet) {
  if (!fleet.verdict && !fleet.strict) return;
  std::map<std::string_view, std::vector<std::string>> hosts;
  for (const FleetHost& host : fleet.hosts) {
    if (host.findings.empty() && !host.ungraded_because.empty()) {
      hosts[host.ungraded_because.front()].push_back(host.name);
    }
  }
  std::size_t count = 0;
  for (const auto& [reason, names] : hosts) {
    if (++count > most_reasons) break;
    add(page.findings, Notice{"INFO", Tone::quiet, "not-graded: " + commands::some_of(names),
                              std::string(reason)});
  }
}

std::string hosts_sentence(std::string_view start, const std::vector<std::string>& names) {
  return names.empty() ? "" : fmt::format("{}: {}.", start, commands::some_of(names));
}

Block conclusion_of(const Fleet& fleet) {
  std::map<Verdict, std::vector<std::string>> by_verdict;
  for (const FleetHost& host : fleet.hosts) {
    by_verdict[host.verdict.value_or(Verdict::ungraded)].push_back(host.name);
  }
  if (!fleet.verdict && !fleet.strict) {
    return Paragraph{fleet.hosts.size() > 1 ? "No host was found to stand out from its peers."
                                            : ""};
  }
  std::vector<std::string> sentences{
      hosts_sentence("Failed", by_verdict[Verdict::fail]),
      hosts_sentence("With a warning", by_verdict[Verdict::warn]),
      hosts_sentence("Not graded", by_verdict[Verdict::ungraded]),
      fleet.unreadable.empty() ? ""
                               : counted(fleet.unreadable.size(), "input") + " could not be read.",
      fleet.findings.size() > fleet.unreadable.size() ? "Hosts are missing." : "",
      fleet.reference ? fmt::format("The reference is {}.", *fleet.reference) : ""};
  if (fleet.strict && fleet.verdict != Verdict::pass && fleet.verdict != Verdict::fail) {
    sentences.emplace_back("With --strict, that counts as a failure.");
  }
  return verdict_notice(fleet.verdict.value_or(Verdict::ungraded),
                        fmt::format("{} of {} passed", by_verdict[Verdict::pass].size(),
                                    counted(fleet.hosts.size(), "host")),
                        joined(sentences, " "));
}

std::string dates_of(const Fleet& fleet) {
  if (fleet.hosts.empty()) return {};
  const auto first =
      date_text(std::ranges::min_element(fleet.hosts, {}, &FleetHost::measured)->measured);
  const auto last = date_text(std::ranges::max_element(fleet.hosts, {}, &FleetHost::time)->time);
  return first == last ? first : first + " to " + last;
}

void add_overview(Page& page, const Fleet& fleet) {
  // There can be so many that above the verdict they would push it off a phone's screen.
  add_notes(page, fleet.notes);
  page.body = std::exchange(page.notes, {});
  const Table groups = groups_table(fleet);
  if (!groups.rows.empty()) add(page.body, Heading{"Rates by model, in GB/s"});
  add(page.body, groups);
  add(page.body, distributions(fleet));
  if (!fleet.tunings.empty()) add(page.body, Heading{"Best settings by model"});
  add(page.body, tunings_table(fleet));
  if (fleet.hosts.empty()) return;
  Blocks& part = is_large(fleet) ? page.appendix : page.body;
  add(part, Heading{"Hosts, worst first"});
  add(part, hosts_of(fleet));
  if (is_large(fleet))
    page.hint = "For every host, and what to do next, add -o fleet.html or -f markdown.";
}

Page page_of(const Fleet& fleet, const commands::Story* story) {
  std::size_t gpus = 0;
  for (const FleetHost& host : fleet.hosts) gpus += host.gpus.size();
  Page page{fmt::format("PCIeBandwidth report: {}, {}", counted(fleet.hosts.size(), "host"),
                        counted(gpus, "GPU")),
            dates_of(fleet)};
  if (story != nullptr && story->has_several_runs() && fleet.hosts.size() == 1) {
    page.title = "PCIeBandwidth report on " + fleet.hosts.front().name;
    story->tell(page);
  } else {
    add_overview(page, fleet);
  }
  add_fleet_findings(page, fleet);
  add_host_findings(page, fleet);
  add_reasons(page, fleet);
  add(page.conclusion, conclusion_of(fleet));
  return page;
}

}  // namespace
}  // namespace pcie_bandwidth::formats::view

namespace pcie_bandwidth::formats {

view::Page FleetDocument::page() const { return view::page_of(fleet_, story_); }

}  // namespace pcie_bandwidth::formats
