#include <fmt/core.h>

#include <map>

#include "commands/soak/command.hpp"
#include "formats/run/page.hpp"
#include "formats/view/groups.hpp"
#include "formats/view/labels.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

constexpr std::size_t most_falls = 8;

Table work_table(const Run& run) {
  Table table{{{"GPU", Content::number},
               {"Time", Content::number},
               {"Transfers", Content::number},
               {"Verified", Content::number},
               {"Failed checks", Content::number}}};
  for (const Soak& soak : run.soaks) {
    const bool checked = soak.verified > Bytes{} || soak.corrupt_turns > 0;
    table.rows.push_back({{{id_text(soak.gpu)},
                           {to_string(soak.elapsed)},
                           {std::to_string(soak.transfers)},
                           {to_string(soak.verified)},
                           {checked ? std::to_string(soak.corrupt_turns) : unknown,
                            soak.corrupt_turns > 0 ? Tone::bad : Tone::plain}}});
  }
  return table;
}

struct CountingDevice {
  std::vector<GpuIndex> gpus;
  std::map<ErrorKind, std::uint64_t> counts;
};

// Both ends of a hop may count, and several GPUs may lie below it.
using Counters = std::map<std::pair<PciAddress, PciAddress>, CountingDevice>;
Counters counters_of(const Run& run) {
  Counters counters;
  for (const Gpu& gpu : run.gpus) {
    if (!gpu.index || !gpu.link.watched) continue;
    for (const Hop& hop : gpu.link.hops) {
      for (const ErrorCount& error : hop.errors) {
        CountingDevice& device = counters[{hop.device, error.device}];
        add_once(device.gpus, *gpu.index);
        device.counts[error.kind] = std::max(device.counts[error.kind], error.count);
      }
    }
  }
  return counters;
}

Table errors_table(const Counters& counters) {
  static constexpr std::array kinds{ErrorKind::correctable, ErrorKind::nonfatal, ErrorKind::fatal,
                                    ErrorKind::replay};
  Table table{.columns = {{"Link above"}, {"Counted by"}, {"GPUs", Content::prose}},
              .key_columns = 2};
  for (const ErrorKind kind : kinds) {
    table.columns.push_back({capitalised(name_text(kind)), Content::number});
  }
  for (const auto& [ends, device] : counters) {
    Row row{{{to_string(ends.first)}, {to_string(ends.second)}, {ranges_text(device.gpus)}}};
    for (const ErrorKind kind : kinds) {
      const auto found = device.counts.find(kind);
      row.cells.push_back(found == device.counts.end()
                              ? Cell{"unseen", Tone::quiet}
                              : Cell{std::to_string(found->second),
                                     found->second > 0 ? Tone::strong : Tone::plain});
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

std::string blind_spots(const Run& run) {
  std::vector<GpuIndex> wholly;
  std::vector<GpuIndex> partly;
  for (const Gpu& gpu : run.gpus) {
    if (!gpu.index) continue;
    const auto& hops = gpu.link.hops;
    const auto blind = [](const Hop& hop) { return hop.errors.empty(); };
    const auto real_and_blind = [&](const Hop& hop) {
      return hop.kind == HopKind::real && blind(hop);
    };
    if (std::ranges::all_of(hops, blind) || !gpu.link.watched) {
      wholly.push_back(*gpu.index);
    } else if (std::ranges::any_of(hops, real_and_blind)) {
      partly.push_back(*gpu.index);
    }
  }
  const auto say = [](std::string_view start, const std::vector<GpuIndex>& gpus) {
    return gpus.empty() ? "" : fmt::format("{} on the way to {}.", start, gpus_text(gpus));
  };
  return joined({say("Errors cannot be seen here: no counters were readable", wholly),
                 say("Errors could go unseen, because only some hops have counters", partly)},
                " ");
}

Bullets falls_of(const Run& run) {
  std::vector<std::string> falls;
  std::size_t more = 0;
  for (const Gpu& gpu : run.gpus) {
    for (const LinkFall& fall : gpu.link.falls) {
      if (falls.size() == most_falls) {
        ++more;
        continue;
      }
      add_once(falls,
               fmt::format("After {}, the link above {} fell from {} to {}.", to_string(fall.time),
                           to_string(fall.device), to_string(fall.from), to_string(fall.to)));
    }
  }
  if (more > 0) falls.push_back(fmt::format("The json format lists {} more.", more));
  return {std::move(falls)};
}

std::string sharing_sentence(const Run& run) {
  std::vector<GpuIndex> slowed;
  for (const Soak& soak : run.soaks) {
    if (soak.slowed_by_others) slowed.push_back(soak.gpu);
  }
  if (slowed.empty()) return {};
  return fmt::format("{} shared bandwidth with other GPUs, which is no fault.", gpus_text(slowed));
}

std::string closing_sentence(const Run& run) {
  if (run.soaks.empty()) return "Nothing was transferred.";
  Bytes verified;
  Duration longest{};
  std::uint64_t corrupt = 0;
  for (const Soak& soak : run.soaks) {
    verified += soak.verified;
    longest = std::max(longest, soak.elapsed);
    corrupt += soak.corrupt_turns;
  }
  if (verified == Bytes{} && corrupt == 0) {
    return fmt::format("No data was verified in {}.", to_string(longest));
  }
  return fmt::format(
      "{} verified in {}, {}.", to_string(verified), to_string(longest),
      corrupt == 0 ? "every byte right" : "with " + counted(corrupt, "failed check"));
}

}  // namespace

void soak_page(Page& page, const Run& run) {
  add(page.body, gpu_names(run));
  add(page.body, verdict_table(run));
  add(page.body, work_table(run));
  const bool at_once = std::ranges::any_of(
      run.results, [](const Result& result) { return result.key.bidirectional; });
  add_data_status(page.body, run,
                  joined({fmt::format("Data went host to device (h2d) and back (d2h), {}.",
                                      at_once ? "both at once" : "turn by turn"),
                          link_rates_sentence(run), sharing_sentence(run)},
                         " "));
  if (Figures timeline = timeline_figures(run); !timeline.charts.empty()) {
    add(page.body, Heading{"Timeline"});
    add(page.body, std::move(timeline));
  }
  add(page.body, falls_of(run));
  add(page.body, Heading{"Errors counted during the run"});
  add(page.body, errors_table(counters_of(run)));
  add(page.body, Paragraph{blind_spots(run)});
  add(page.conclusion, Paragraph{closing_sentence(run)});
}

}  // namespace pcie_bandwidth::formats::view
