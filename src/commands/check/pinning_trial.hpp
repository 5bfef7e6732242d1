#pragma once

#include "commands/check/transfer.hpp"
#include "runner/session.hpp"

namespace pcie_bandwidth::commands {

// Some drivers are slow only with pages that they did not allocate, which is no fault of the link.
// Tries both ways for a transfer that might raise an alarm, unless --pinning has settled it.
std::optional<Pinning> choose_pinning(runner::Session& session, const Transfer& transfer);

}  // namespace pcie_bandwidth::commands
