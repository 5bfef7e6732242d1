#pragma once

#include "runner/session.hpp"

namespace pcie_bandwidth::runner {

// Whether a later reading of a case would take an earlier one's place.
bool replaces(const Run& run, const Result& later, const Result& earlier, Keep keep);

// Adds a result, or merges it with an earlier reading of the same case. Corrupt data is never
// forgotten. Returns the result as it now stands.
const Result& enter(Run& run, Result result, Keep keep);

// Replaces any earlier total of the same case.
void enter(Run& run, const Total& total);

}  // namespace pcie_bandwidth::runner
