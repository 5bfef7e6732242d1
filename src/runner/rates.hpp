#pragma once

#include "runner/case.hpp"

// Results are pure functions of what the runner recorded.
namespace pcie_bandwidth::runner {

// The stream's first `count` samples.
std::vector<Batch> samples_of(const StreamRecord& stream, unsigned count);

Placement placement_of(const StreamRecord& stream);

// Unknown if the data was not checked.
std::optional<bool> verdict_on_data(const StreamRecord& stream);

// All but the rates.
Result describe(const CaseRecord& record, const StreamRecord& stream);

// One for each stream, but for those that were interrupted before their first sample.
std::vector<Result> results_of(const CaseRecord& record, unsigned samples);

// What all streams moved while all were copying: the median of `samples` equal stretches of that
// time. Nothing unless several streams copied.
std::optional<Total> total_of(const CaseRecord& record, unsigned samples);

std::vector<Sweep> sweeps_of(const std::vector<Result>& results);

}  // namespace pcie_bandwidth::runner
