#pragma once

#include "diagnose/gpu_under_test.hpp"

// Which readings of a link may be judged.
namespace pcie_bandwidth::diagnose {

// False if the GPU's data is known not to take the link that was read, as when more of it arrived
// than that link can carry.
bool link_carries_data(const Run& run, const Gpu& gpu);

// An idle link slows down, and that of a GPU that was given up may never have woken.
bool link_is_final(const Run& run, const Gpu& gpu);

// It runs at about a quarter or less of what its ends support.
bool is_crippled(const Hop& hop);

// The first fall of this hop during the run, or null.
const LinkFall* fall_of(const Link& link, const Hop& hop);

// The link can be seen, and is below --expect-link.
bool misses_expectation(const GpuUnderTest& tested);

}  // namespace pcie_bandwidth::diagnose
