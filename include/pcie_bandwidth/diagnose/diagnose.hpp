#pragma once

#include "pcie_bandwidth/model/request.hpp"
#include "pcie_bandwidth/model/run.hpp"

namespace pcie_bandwidth::diagnose {

// Replaces the run's findings and verdicts, and names what each sharing group shares.
void judge(Run& run, const Expectations& expectations);

// Whether this result of the run would count against its GPU as slow, unsteady, odd or
// impossible, so that it must be measured again first.
bool needs_second_look(const Run& run, const Result& result, const Expectations& expectations);

// Whether some real hop runs below what its ends support, so that more load might raise it.
bool may_be_asleep(const Link& link);

}  // namespace pcie_bandwidth::diagnose
