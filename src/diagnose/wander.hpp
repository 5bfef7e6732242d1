#pragma once

#include <vector>

#include "model/link.hpp"

// On a host that VMs share, the rate steps between levels for tenths of a second at a time. The
// samples on one level agree closely, so their spread says little about the next reading.
namespace pcie_bandwidth::diagnose {

// Whether the top of the path is hidden or emulated, as it is in a VM.
bool is_passed_through(const Link& link);

// The fraction of a difference from another reading that this one's changes of level can explain.
// The samples are in the order of time. A GPU that is not passed through gets no allowance.
double wander_allowance(const Link& link, const std::vector<Rate>& samples);

// The allowances of two readings over the same link together.
double wander_between(const Link& link, const std::vector<Rate>& one,
                      const std::vector<Rate>& other);

}  // namespace pcie_bandwidth::diagnose
