#pragma once

#include <functional>
#include <optional>

namespace pcie_bandwidth::cli {

// Call it before any other thread starts. The first SIGINT or SIGTERM calls `interrupt`; another,
// over a second later, ends the process at once.
void watch_signals(std::function<void()> interrupt);

// 128 plus the first signal, if one has come.
std::optional<int> interrupted_status();

}  // namespace pcie_bandwidth::cli
