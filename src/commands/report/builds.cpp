#include <fmt/core.h>

#include "commands/report/census.hpp"
#include "commands/report/parts.hpp"

namespace pcie_bandwidth::commands {
namespace {

// Machines with the same CPU and main card should have as many cards.
std::optional<std::pair<std::string, std::optional<std::string>>> build_of(const FleetHost& host) {
  const auto main = std::ranges::max_element(host.rows, {}, &FleetRow::count);
  if (main == host.rows.end() || !host.gpu_count) return std::nullopt;
  return std::pair(main->model, host.cpu);
}

// Only a value that more than half have makes the others differ.
void compare_version(std::vector<FleetHost>& hosts, const char* what,
                     std::optional<std::string> FleetHost::*version) {
  const auto key_of = [](const FleetHost& host) { return std::pair(build_of(host), host.model); };
  Census<decltype(key_of({})), std::string> versions;
  for (const FleetHost& host : hosts) {
    if (host.*version) versions.add(key_of(host), *(host.*version));
  }
  versions.close();
  for (FleetHost& host : hosts) {
    const auto usual = host.*version ? versions.majority(key_of(host)) : std::nullopt;
    if (usual && host.*version != usual)
      host.differences.push_back({what, *(host.*version), *usual});
  }
}

}  // namespace

void compare_links(std::vector<FleetHost>& hosts) {
  using RankedLink = std::tuple<Rate, int, int>;  // its rate, generation and width
  Census<std::string, RankedLink> models;
  Census<std::pair<std::string, Place>, RankedLink> slots;
  for (const FleetHost& host : hosts) {
    for (const FleetGpu& gpu : host.gpus) {
      const auto rate = loaded_rate(gpu);
      if (!rate) continue;
      const RankedLink link{*rate, *gpu.link.generation, *gpu.link.width};
      models.add(gpu.model, link);
      slots.add({gpu.model, place_of(gpu)}, link);
    }
  }
  models.close();
  slots.close();
  for (FleetHost& host : hosts) {
    for (FleetGpu& gpu : host.gpus) {
      const auto rate = loaded_rate(gpu);
      if (!rate) continue;
      // The same slot in other machines is the best witness of how this one was built.
      auto usual = slots.usual({gpu.model, place_of(gpu)});
      if (!usual) usual = models.usual(gpu.model);
      if (!usual) continue;
      const auto [usual_rate, generation, width] = *usual;
      if (*rate >= usual_rate * equal_link_share) continue;
      flag_outlier(
          host, {&gpu},
          {.code = FindingCode::link_degraded,
           .message =
               fmt::format("{} has a {} link, where other {} have {}.", subject_for(gpu),
                           to_string(gpu.link), gpu.model, to_string(LinkMode{generation, width})),
           .action = "Run `topology` on this host to find the slow hop, then reseat the card or "
                     "riser and compare the BIOS settings with a peer's."});
    }
  }
}

void compare_gpu_counts(std::vector<FleetHost>& hosts) {
  Census<std::pair<std::string, std::optional<std::string>>, unsigned> counts;
  for (const FleetHost& host : hosts) {
    if (const auto build = build_of(host)) counts.add(*build, *host.gpu_count);
  }
  counts.close();
  for (FleetHost& host : hosts) {
    const auto build = build_of(host);
    const auto usual = build ? counts.usual(*build) : std::nullopt;
    if (!usual || host.gpu_count >= usual) continue;
    flag_outlier(
        host, {},
        {.code = FindingCode::gpu_missing,
         .message = fmt::format("Hosts with {} have {} GPUs, but this one has {}.", build->first,
                                *usual, *host.gpu_count),
         .action = "See whether the job was given every GPU, then look for the card in `lspci` "
                   "and in the kernel's log."});
  }
}

void compare_versions(std::vector<FleetHost>& hosts) {
  compare_version(hosts, "driver", &FleetHost::driver);
  compare_version(hosts, "kernel", &FleetHost::kernel);
  compare_version(hosts, "BIOS", &FleetHost::bios);
}

}  // namespace pcie_bandwidth::commands
