#include <fmt/core.h>

#include <map>

#include "commands/report/command.hpp"
#include "commands/tune/command.hpp"
#include "formats/view/labels.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

// When a whole fleet has one fault, its thousandth finding tells nobody anything.
constexpr std::size_t most_findings = 50;
constexpr std::size_t most_named_hosts = 10;
constexpr std::size_t most_charts = 24;

std::string figure_text(std::optional<Rate> rate) { return rate ? shown(rate) : not_applicable; }

Table hosts_table(const Fleet& fleet) {
  Table table{{{"Host", Content::prose},
               {"Verdict"},
               {"GPUs", Content::number},
               {"Model", Content::prose},
               {"Link"},
               {"h2d GB/s", Content::number},
               {"d2h GB/s", Content::number},
               {"Latency", Content::number}}};
  for (const FleetHost& host : fleet.hosts) {
    const Cell name{host.name + (host.complete ? "" : " (incomplete)")};
    if (host.rows.empty()) {
      table.rows.push_back({{name, verdict_cell(host.verdict), {"0"}, {}, {}, {}, {}, {}}});
    }
    for (const FleetRow& row : host.rows) {
      table.rows.push_back({{name,
                             verdict_cell(host.verdict),
                             {std::to_string(row.count)},
                             {row.model},
                             {to_string(row.link)},
                             {figure_text(row.h2d)},
                             {figure_text(row.d2h)},
                             {row.latency ? shown(row.latency) : not_applicable}}});
    }
  }
  drop_blank_columns(table);
  return table;
}

std::string model_text(const FleetGroup& group) {
  return joined({group.model, conditions_text(group)}, ", ");
}

Table groups_table(const Fleet& fleet) {
  Table table{.columns = {{"Model", Content::prose},
                          {"Way"},
                          {"GPUs", Content::number},
                          {"Lowest", Content::number},
                          {"Median", Content::number},
                          {"Highest", Content::number},
                          {"Outlier below", Content::number}},
              .key_columns = 2};
  for (const FleetGroup& group : fleet.groups) {
    table.rows.push_back({{{model_text(group)},
                           {name_text(group.direction)},
                           {std::to_string(group.rates.size())},
                           {gb_s_text(group.rates.front())},
                           {gb_s_text(group.median)},
                           {gb_s_text(group.rates.back())},
                           {group.threshold ? shown(group.threshold) : "too few"}}});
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
                          {"Way"},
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

void add_findings(Page& page, const Fleet& fleet) {
  std::map<FindingCode, std::size_t> left_out;
  for (const FleetHost& host : fleet.hosts) {
    for (const Finding& finding : host.findings) {
      if (page.findings.size() < most_findings) {
        add_finding(page, finding, host.name);
      } else {
        ++left_out[finding.code];
      }
    }
  }
  if (left_out.empty()) return;
  std::vector<std::string> counts;
  counts.reserve(left_out.size());
  for (const auto& [code, count] : left_out) {
    counts.push_back(fmt::format("{} {}", count, name_of(code)));
  }
  add(page.findings,
      Paragraph{fmt::format("There are more findings, which the json format lists: {}.",
                            listed(counts))});
}

std::string hosts_sentence(std::string_view start, std::vector<std::string> names) {
  if (names.empty()) return {};
  if (const std::size_t count = names.size(); count > most_named_hosts) {
    names.resize(most_named_hosts);
    names.push_back(fmt::format("{} more", count - most_named_hosts));
  }
  return fmt::format("{}: {}.", start, listed(names));
}

Block conclusion_of(const Fleet& fleet) {
  std::map<std::optional<Verdict>, std::vector<std::string>> by_verdict;
  std::vector<std::string> outliers;
  for (const FleetHost& host : fleet.hosts) {
    by_verdict[host.verdict].push_back(host.name);
    if (host.outlier) outliers.push_back(host.name);
  }
  std::string detail =
      joined({hosts_sentence("Failed", by_verdict[Verdict::fail]),
              hosts_sentence("Warned of", by_verdict[Verdict::warn]),
              hosts_sentence("Standing out from their peers", std::move(outliers))},
             " ");
  if (detail.empty() && fleet.hosts.size() > 1)
    detail = "No host was found to stand out from its peers.";
  if (!fleet.verdict) return Paragraph{detail};
  const std::size_t passed = by_verdict[Verdict::pass].size();
  return verdict_notice(*fleet.verdict,
                        fmt::format("{} of {} passed", passed, counted(fleet.hosts.size(), "host")),
                        detail);
}

Page page_of(const Fleet& fleet) {
  std::size_t gpus = 0;
  for (const FleetHost& host : fleet.hosts) gpus += host.gpus.size();
  Page page{fmt::format("PCIeBandwidth report: {}, {}", counted(fleet.hosts.size(), "host"),
                        counted(gpus, "GPU"))};
  add_notes(page, fleet.notes);
  if (!fleet.groups.empty()) add(page.body, Heading{"Rates by model, in GB/s"});
  add(page.body, groups_table(fleet));
  add(page.body, distributions(fleet));
  if (!fleet.tunings.empty()) add(page.body, Heading{"Best settings by model"});
  add(page.body, tunings_table(fleet));
  add(page.body, Heading{"Hosts, worst first, with the median rates of their GPUs"});
  add(page.body, hosts_table(fleet));
  add_findings(page, fleet);
  add(page.conclusion, conclusion_of(fleet));
  return page;
}

}  // namespace
}  // namespace pcie_bandwidth::formats::view

namespace pcie_bandwidth::formats {

view::Page FleetDocument::page() const { return view::page_of(fleet_); }

}  // namespace pcie_bandwidth::formats
