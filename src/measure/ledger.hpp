#pragma once

#include "session.hpp"

namespace pcie_bandwidth::measure {

// Adds a result, or merges it with an earlier reading of the same case. Corrupt data is never
// forgotten. Returns the result as it now stands.
const Result& enter(Run& run, Result result, Keep keep);

// Replaces any earlier total of the same case.
void enter(Run& run, const Total& total);

}  // namespace pcie_bandwidth::measure
