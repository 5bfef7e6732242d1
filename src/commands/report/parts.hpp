#pragma once

#include <span>
#include <tuple>

#include "commands/report/fleet.hpp"

namespace pcie_bandwidth::commands {

// The runs of one machine, newest first.
using History = std::vector<const RunDigest*>;

// Sorts out runs that share a host name, which come newest first.
std::vector<History> machines_among(std::span<const RunDigest> runs);

FleetHost merge_runs(const History& runs);

// Each marks the hosts that fall short of their peers as outliers, with a finding.
std::vector<FleetGroup> compare_rates(std::vector<FleetHost>& hosts);
std::vector<FigureGroup> compare_figures(std::vector<FleetHost>& hosts);
void compare_links(std::vector<FleetHost>& hosts);
void compare_gpu_counts(std::vector<FleetHost>& hosts);

// Fills in their `differences`, which are no fault.
void compare_versions(std::vector<FleetHost>& hosts);

void apply_demands(Fleet& fleet, const Demands& demands);
void hold_against(const FleetHost& reference, double tolerance, FleetHost& host);

// Keeps one finding for each code and set of slots, at its worst severity.
void add_finding(FleetHost& host, HostFinding finding);

// A finding of the report's own about these GPUs, or without any about the host.
void flag(FleetHost& host, const std::vector<FleetGpu*>& gpus, Finding finding);

// The same as a warning that it falls short of its peers.
void flag_outlier(FleetHost& host, const std::vector<FleetGpu*>& gpus, Finding finding);

// A rate that is below its mark.
struct Shortfall {
  FleetGpu* gpu = nullptr;
  Direction direction = Direction::h2d;
  Rate rate;
  Rate mark;
  std::string mark_name;  // "the reference"
};

struct FigureShortfall {
  const FleetFigure* figure = nullptr;
  Rate mark;
  std::string mark_name;
};

// It still lacks its code and severity.
using DraftFinding = std::pair<std::vector<FleetGpu*>, Finding>;

// One for each GPU, or one for all if the host is slow throughout.
std::vector<DraftFinding> findings_of_shortfalls(FleetHost& host,
                                                 const std::vector<Shortfall>& shortfalls);
DraftFinding finding_of_figures(FleetHost& host, const std::vector<FigureShortfall>& shortfalls);

std::string subject_for(const FleetGpu& gpu);                // "GPU 3"
std::string some_of(const std::vector<std::string>& names);  // "a, b, c and 12 more"

inline Verdict verdict_for(const Finding& alarm) {
  return alarm.severity == Severity::fail ? Verdict::fail : Verdict::warn;
}

inline bool moves_no_data(Command command) {
  return command == Command::topology || command == Command::watch;
}

// Links such as Gen2 x16 and Gen3 x8 differ only in their encoding, and count as equal.
inline constexpr double equal_link_share = 0.9;

// An idle link slows down, and says nothing.
inline std::optional<Rate> loaded_rate(const FleetGpu& gpu) {
  return gpu.link_under_load ? rate_of(gpu.link) : std::nullopt;
}

// Rates are only compared if these are equal.
using Conditions = std::tuple<unsigned, std::optional<Bytes>, bool, bool>;
inline Conditions conditions_of(const FleetRate& rate) {
  return {rate.copying, rate.small_size, rate.remote, rate.by_cuda};
}

// The greater, the more a rate says about the GPU's own link.
inline auto plainness(const FleetRate& rate) {
  return std::tuple(rate.trusted, rate.small_size.value_or(Bytes(UINT64_MAX)), !rate.remote,
                    -static_cast<long>(rate.copying));
}

auto& rate_in(auto& gpu, Direction direction) {
  return direction == Direction::h2d ? gpu.h2d : gpu.d2h;
}

// Of a FleetRate or a FleetFigure.
stats::Estimate estimate_in(const auto& measured) { return {measured.rate, measured.interval}; }

}  // namespace pcie_bandwidth::commands
