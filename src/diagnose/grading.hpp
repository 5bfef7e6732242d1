#pragma once

#include "diagnose/gpu_under_test.hpp"

// Which rates may be held against what.
namespace pcie_bandwidth::diagnose {

// The link's rate, if transfers can be held against it.
std::optional<Rate> gradable_link_rate(const Gpu& gpu);

bool is_impossible(const Gpu& gpu, const Result& result);

// Nobody else's work, no failure and no impossible reading stands between the rates and a grade.
bool rates_count(const Run& run, const Gpu& gpu);

// A large pinned copy by the driver, with the link to itself.
bool is_undisturbed(const Run& run, const Gpu& gpu, const Result& result);

bool is_remote(const Run& run, const Gpu& gpu, const Result& result);

// Undisturbed, one way and local: nothing but the machine is to blame for its rate.
bool is_fair(const Run& run, const Gpu& gpu, const Result& result);

// The fastest fair result, or null. A link that was fast once is able to be.
const Result* best_fair_result(const Run& run, const Gpu& gpu, Direction direction);

// Whether a hop of unknown rate could be what holds the GPU back.
bool has_unread_hop(const Link& link);

// Unknown if the result is not to be held against the link or --min-rate, or is fast enough.
std::optional<Severity> slowness_of(const GpuUnderTest& tested, const Result& result);

// The typical rate of like GPUs, if this result is well below it.
std::optional<Rate> outrun_by(const GpuUnderTest& tested, const Result& result);

}  // namespace pcie_bandwidth::diagnose
