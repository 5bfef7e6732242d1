#pragma once

#include <cstdint>
#include <string>

namespace layer {

// Adds to a named counter. Counters are lines of a mapped file, so the tests can read them while
// the process runs, and however it ends.
void record(const std::string& name, std::int64_t amount = 1);

}  // namespace layer
