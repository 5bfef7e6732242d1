#include "commands/report/host_views.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/timestamp.hpp"
#include "formats/view/groups.hpp"
#include "formats/view/labels.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

std::string figure_text(std::optional<Rate> rate) { return rate ? shown(rate) : not_applicable; }

std::string host_text(const FleetHost& host) {
  return host.name + (host.complete ? "" : " (incomplete)");
}

Table hosts_table(const Fleet& fleet) {
  Table table{{{"Host", Content::prose},
               {"Verdict"},
               {"Date"},
               {"GPUs", Content::number},
               {"Model", Content::prose},
               {"Link"},
               {"h2d GB/s", Content::number},
               {"d2h GB/s", Content::number},
               {"Latency", Content::number}}};
  for (const FleetHost& host : fleet.hosts) {
    const Cell name{host_text(host)};
    const Cell date{date_text(host.measured)};
    if (host.rows.empty()) {
      table.rows.push_back({{name, verdict_cell(host.verdict), date, {"0"}, {}, {}, {}, {}, {}}});
    }
    for (const FleetRow& row : host.rows) {
      table.rows.push_back({{name,
                             verdict_cell(host.verdict),
                             date,
                             {std::to_string(row.count)},
                             {row.model},
                             {to_string(row.link)},
                             {figure_text(row.h2d)},
                             {figure_text(row.d2h)},
                             {row.latency ? shown(row.latency) : not_applicable}}});
    }
  }
  // A single date stands in the page's title.
  constexpr std::size_t date_column = 2;
  if (!table.rows.empty() && is_constant(table, date_column)) erase_column(table, date_column);
  drop_blank_columns(table);
  return table;
}

Cell fleet_rate_cell(const std::optional<FleetRate>& rate) {
  if (!rate) return {not_applicable};
  if (!rate->outlier || !rate->deviation) return {gb_s_text(rate->rate)};
  return {fmt::format("{} ({})", gb_s_text(rate->rate), change_text(*rate->deviation)), Tone::warn};
}

Table gpus_table(const FleetHost& host) {
  Table table{{{"GPU", Content::number},
               {"Verdict"},
               {"h2d GB/s", Content::number},
               {"d2h GB/s", Content::number},
               {"Link"},
               {"Address"},
               {"Slot"},
               {"Serial"},
               {"VBIOS"},
               {"Model", Content::prose}}};
  for (const FleetGpu& gpu : host.gpus) {
    table.rows.push_back({{{gpu.index ? id_text(*gpu.index) : not_applicable},
                           verdict_cell(gpu.verdict),
                           fleet_rate_cell(gpu.h2d),
                           fleet_rate_cell(gpu.d2h),
                           {to_string(gpu.link)},
                           {gpu.pci ? to_string(*gpu.pci) : ""},
                           {gpu.slot.value_or("")},
                           {gpu.serial.value_or("")},
                           {gpu.vbios.value_or("")},
                           {host.rows.size() > 1 ? gpu.model : ""}}});
  }
  drop_blank_columns(table);
  return table;
}

Facts facts_of(const FleetHost& host) {
  const auto version = [&](const std::string& what, const std::optional<std::string>& value) {
    const auto odd = std::ranges::find(host.differences, what, &Difference::what);
    return Fact{capitalised(what), odd == host.differences.end()
                                       ? value.value_or("")
                                       : fmt::format("{} (most have {})", odd->value, odd->usual)};
  };
  std::vector<std::string> models;
  models.reserve(host.rows.size());
  for (const FleetRow& row : host.rows)
    models.push_back(fmt::format("{} × {}", row.count, row.model));
  const std::size_t older = std::max<std::size_t>(host.files.size(), 1) - 1;
  Facts facts{
      {{"Not a pass", host.verdict > Verdict::ungraded ? "" : joined(host.ungraded_because, " ")},
       {"Measured", minute_text(host.measured) + " UTC"},
       {"GPUs", listed(models)},
       {"Server", host.model.value_or("")},
       {"Board", host.board.value_or("")},
       version("BIOS", host.bios),
       {"CPU", host.cpu.value_or("")},
       version("kernel", host.kernel),
       version("driver", host.driver),
       {"From", joined({host.files.empty() ? "" : host.files.front(),
                        older > 0 ? counted(older, "older run") : ""},
                       " and ")}}};
  for (const FleetFigure& figure : host.figures) {
    if (figure.ordered && !figure.outlier) continue;  // there is one for every pair
    facts.items.push_back(
        {fmt::format("{}, {}", figure.name, gpus_text(figure)), to_string(figure.rate)});
  }
  std::erase_if(facts.items, [](const Fact& fact) { return fact.value.empty(); });
  return facts;
}

Notice dated_notice(const FleetHost& host, const HostFinding& finding) {
  Notice notice = notice_of(finding, host.name);
  notice.tested += ", " + date_text(finding.time.value_or(host.measured));
  return notice;
}

Fold fold_of(const FleetHost& host) {
  std::vector<std::string> summary{date_text(host.measured)};
  for (const Finding& finding : host.findings) add_once(summary, name_text(finding.code));
  return {.label = verdict_cell(host.verdict),
          .title = host_text(host),
          .summary = joined(summary, ", "),
          .notices = every_notice_of(host),
          .table = gpus_table(host),
          .facts = facts_of(host)};
}

}  // namespace

Folds hosts_of(const Fleet& fleet) {
  return {.count = fleet.hosts.size(),
          .fold = [&fleet](std::size_t position) { return fold_of(fleet.hosts.at(position)); },
          .as_table = hosts_table(fleet)};
}

std::vector<Notice> every_notice_of(const FleetHost& host) {
  std::vector<Notice> notices;
  notices.reserve(host.findings.size());
  for (const HostFinding& finding : host.findings) notices.push_back(dated_notice(host, finding));
  return notices;
}

std::vector<Notice> notices_of(const FleetHost& host) {
  Groups<std::pair<FindingCode, Severity>, const HostFinding*> alike;
  for (const HostFinding& finding : host.findings) {
    members(alike, std::pair(finding.code, finding.severity)).push_back(&finding);
  }
  std::vector<Notice> notices;
  for (const auto& [kind, findings] : alike) {
    HostFinding told = *findings.front();
    for (const HostFinding* other : std::span(findings).subspan(1)) {
      for (const GpuIndex gpu : other->gpus) add_once(told.gpus, gpu);
      told.device.reset();
      if (other->direction != told.direction) told.direction.reset();
    }
    if (findings.size() > 1)
      told.message += fmt::format(" It has {} more of this kind.", findings.size() - 1);
    notices.push_back(dated_notice(host, told));
  }
  return notices;
}

}  // namespace pcie_bandwidth::formats::view
