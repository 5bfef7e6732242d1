#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "commands/peers/findings.hpp"
#include "commands/peers/paths.hpp"
#include "diagnose/findings/wording.hpp"

namespace pcie_bandwidth::commands::peers {
namespace {

constexpr const char* nvlink_remedy =
    "'nvidia-smi nvlink -s' and '-e' show each link. Reset the GPUs or reboot; if that does not "
    "help, reseat the bridge or the module, or have it replaced.";

unsigned active_nvlinks(const Gpu& gpu) {
  return static_cast<unsigned>(std::ranges::count_if(gpu.peer_links, [](const PeerLink& link) {
    return link.kind == PeerLinkKind::nvlink && link.active;
  }));
}

// The most that a GPU of its model has here. Links that are down by design are down in all of them.
unsigned nvlinks_of_twins(const Run& run, const Gpu& gpu) {
  unsigned most = 0;
  for (const Gpu& twin : run.gpus) {
    if (twin.name != gpu.name) continue;
    // A card with none may only lack the bridge that its twins have.
    const bool soldered =
        twin.name.find("SXM") != std::string::npos ||
        std::ranges::count(twin.peer_links, PeerLinkEnd::nvswitch, &PeerLink::remote_kind) > 0;
    if (soldered || active_nvlinks(gpu) > 0) most = std::max(most, active_nvlinks(twin));
  }
  return most;
}

// A link has two ends, so all that are short make one finding.
class MissingLinks {
 public:
  void add(const Gpu& gpu, unsigned wanted) {
    gpus_[{active_nvlinks(gpu), wanted}].push_back(gpu.index.value());
  }

  void report(Severity severity, std::string_view wanted_by, Findings& findings) const {
    if (gpus_.empty()) return;
    Finding finding{
        .code = FindingCode::nvlink_degraded, .severity = severity, .action = nvlink_remedy};
    for (const auto& [counts, gpus] : gpus_) {
      finding.message += fmt::format(
          "{}{} {} {} {}, where {} {}.", finding.gpus.empty() ? "" : " ",
          gpus.size() == 1 ? "GPU" : "GPUs", ranges_text(gpus), gpus.size() == 1 ? "has" : "have",
          diagnose::counted(counts.first, "active NVLink"), wanted_by, counts.second);
      finding.gpus.insert(finding.gpus.end(), gpus.begin(), gpus.end());
    }
    std::ranges::sort(finding.gpus);
    findings.push_back(std::move(finding));
  }

 private:
  std::map<std::pair<unsigned, unsigned>, std::vector<GpuIndex>> gpus_;  // by had and wanted
};

void find_nvlink_errors(const Gpu& gpu, Findings& findings) {
  std::vector<unsigned> links;
  std::uint64_t errors = 0;
  for (const PeerLink& link : gpu.peer_links) {
    if (link.error_count.value_or(0) == 0) continue;
    links.push_back(link.number.value_or(0));
    errors += *link.error_count;
  }
  if (links.empty()) return;
  findings.push_back(diagnose::finding_about(
      gpu, FindingCode::nvlink_degraded, Severity::warn,
      fmt::format("{} counted {} during this run, on NVLink {}.", diagnose::label_of(gpu),
                  diagnose::counted(errors, "error"), ranges_text(links)),
      nvlink_remedy));
}

}  // namespace

void find_degraded_nvlinks(const Run& run, std::optional<unsigned> expected, Findings& findings) {
  MissingLinks below_expected;
  MissingLinks below_twins;
  std::vector<GpuIndex> unread;
  for (const Gpu& gpu : run.gpus) {
    if (!gpu.index || gpu.skipped || gpu.failure) continue;
    find_nvlink_errors(gpu, findings);
    if (!peer_links_were_read(gpu)) {
      unread.push_back(*gpu.index);
    } else if (active_nvlinks(gpu) < expected) {
      below_expected.add(gpu, *expected);
    } else if (const unsigned usual = nvlinks_of_twins(run, gpu);
               !gpu.peer_links.empty() && active_nvlinks(gpu) < usual) {
      below_twins.add(gpu, usual);
    }
  }
  below_expected.report(Severity::fail, "--expect-nvlinks demands", findings);
  below_twins.report(Severity::warn, "another of the same model has", findings);
  if (!expected || unread.empty()) return;
  findings.push_back(
      {.code = FindingCode::not_graded,
       .gpus = unread,
       .message = "--expect-nvlinks cannot be checked, since the links cannot be read.",
       .action = "Make NVIDIA's management library, libnvidia-ml.so.1, available here."});
}

}  // namespace pcie_bandwidth::commands::peers
