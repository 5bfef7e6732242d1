#include <fmt/core.h>

#include <algorithm>

#include "diagnose/findings/findings.hpp"
#include "diagnose/findings/wording.hpp"
#include "diagnose/max_link_mode.hpp"
#include "diagnose/thresholds.hpp"

namespace pcie_bandwidth::diagnose {
namespace {

// An idle link slows down, and that of a GPU that was given up may never have woken.
bool link_is_final(const Gpu& gpu) {
  return gpu.link.under_load && !gpu.failure && gpu.attachment != Attachment::nvlink_c2c;
}

bool meets_expectation(const GpuUnderTest& tested) {
  const Link& link = tested.gpu.link;
  return tested.expected_link && link.rate && !is_below(link.mode, *tested.expected_link);
}

bool is_crippled(const Hop& hop) {
  const auto able = rate_of(max_link_mode(hop));
  return hop.rate && able && *hop.rate / *able <= threshold::crippled_link;
}

// A GPU of the same model whose hop at this height has the same ends, and runs faster.
const Gpu* faster_twin(const GpuUnderTest& tested, const Hop& hop, std::size_t height) {
  if (!port_is_known(hop) || !tested.gpu.model) return nullptr;
  for (const Gpu& other : tested.run.gpus) {
    const auto hops = real_hops_upwards(other.link);
    if (other.model != tested.gpu.model || !other.index || height >= hops.size()) continue;
    const Hop& twin = *hops[height];
    if (twin.device != hop.device && twin.port_kind == hop.port_kind && twin.rate > hop.rate &&
        max_link_mode(twin) == max_link_mode(hop)) {
      return &other;
    }
  }
  return nullptr;
}

std::string repair_of(const Hop& hop, const LinkMode& wanted) {
  if (!port_is_known(hop)) {
    return "The real slot cannot be seen from here, so check this link on the host.";
  }
  if (hop.mode.width < wanted.width) {
    return "Power off, reseat the card and any riser or cable, and check the slot's lane "
           "settings in the BIOS.";
  }
  return "Check the slot's PCIe generation in the BIOS, then try without any riser or cable.";
}

Finding degraded(const Gpu& gpu, const Hop& hop, Severity severity, std::string_view contrast,
                 std::string action) {
  auto message = fmt::format("{} runs at {} under load, {}.", hop_label(gpu, hop.device),
                             to_string(hop.mode), contrast);
  return at_device(finding_about(gpu, FindingCode::link_degraded, severity, std::move(message),
                                 std::move(action)),
                   hop.device);
}

std::optional<Finding> judge_hop(const GpuUnderTest& tested, const Hop& hop, std::size_t height) {
  const Gpu& gpu = tested.gpu;
  const LinkMode able = max_link_mode(hop);
  if (!hop.rate || !is_below(hop.mode, able)) return std::nullopt;
  const auto though = fmt::format(
      "though {} {}", port_is_known(hop) ? "both ends support" : "its lower end supports",
      to_string(able));
  if (const Gpu* twin = faster_twin(tested, hop, height)) {
    return degraded(gpu, hop, Severity::fail,
                    fmt::format("{} and {}, of the same model, gets {}", though, label_of(*twin),
                                to_string(real_hops_upwards(twin->link)[height]->mode)),
                    repair_of(hop, able));
  }
  if (is_crippled(hop)) {
    const Severity severity = port_is_known(hop) ? Severity::fail : Severity::warn;
    return degraded(gpu, hop, severity, though, repair_of(hop, able));
  }
  if (!port_is_known(hop)) return std::nullopt;
  const LinkMode accepted = gpu.link.rate ? gpu.link.mode : hop.mode;
  return degraded(gpu, hop, Severity::warn,
                  though + "; that is either the board's wiring or lane sharing, or a fault",
                  fmt::format("If the board's manual says that this is all the slot offers, pass "
                              "--expect-link {}x{}. If not: {}",
                              *accepted.generation, *accepted.width, repair_of(hop, able)));
}

// What the hop offers by design. Of a hidden slot, nothing is known but what it runs at.
LinkMode runtime_device(const Gpu& gpu, const Hop& hop) {
  const bool as_built = !port_is_known(hop) && link_is_final(gpu) && !is_crippled(hop);
  return as_built ? hop.mode : max_link_mode(hop);
}

}  // namespace

void find_degraded_links(const GpuUnderTest& tested, Findings& findings) {
  const Gpu& gpu = tested.gpu;
  if (!link_is_final(gpu) || meets_expectation(tested)) return;
  const auto hops = real_hops_upwards(gpu.link);
  for (std::size_t height = 0; height < hops.size(); ++height) {
    const Hop& hop = *hops[height];
    if (tested.expected_link && gpu.link.rate && hop.device == gpu.link.device) {
      const bool could = !is_below(max_link_mode(hop), *tested.expected_link);
      findings.push_back(degraded(
          gpu, hop, Severity::fail,
          fmt::format("but --expect-link demands {}", to_string(*tested.expected_link)),
          could ? repair_of(hop, *tested.expected_link)
                : fmt::format("Its ends support only {}: use another slot or card, or expect less.",
                              to_string(max_link_mode(hop)))));
    } else if (auto finding = judge_hop(tested, hop, height)) {
      findings.push_back(std::move(*finding));
    }
  }
}

void find_narrow_slot(const GpuUnderTest& tested, Findings& findings) {
  const Gpu& gpu = tested.gpu;
  const auto hops = real_hops_upwards(gpu.link);
  const bool over_pcie =
      gpu.attachment == Attachment::pcie || gpu.attachment == Attachment::encrypted;
  if (hops.empty() || !over_pcie) return;
  const LinkMode card = hops.front()->device_limit;
  const Hop* narrowest = nullptr;
  auto least = rate_of(card);
  for (const Hop* hop : hops) {
    const auto offered = rate_of(runtime_device(gpu, *hop));
    if (!offered || offered >= least) continue;
    narrowest = hop;
    least = offered;
  }
  if (narrowest == nullptr) return;
  findings.push_back(at_device(
      finding_about(
          gpu, FindingCode::narrow_slot, Severity::info,
          fmt::format("{} is limited to {} ({}), where the card could use {}.",
                      hop_label(gpu, narrowest->device), to_string(runtime_device(gpu, *narrowest)),
                      to_string(*least), to_string(card)),
          port_is_known(*narrowest)
              ? "The machine is built that way. For more, move the card to a wider or "
                "newer slot that is wired to the CPU."
              : "The real slot cannot be seen from here, and may be built that way. To "
                "demand more, pass --expect-link."),
      narrowest->device));
}

}  // namespace pcie_bandwidth::diagnose
