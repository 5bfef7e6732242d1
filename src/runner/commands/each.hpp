#pragma once

#include "runner/session.hpp"

namespace pcie_bandwidth::runner {

void run_measure(Session& session);
void run_check(Session& session);
void run_matrix(Session& session);
void run_contention(Session& session);
void run_soak(Session& session);
void run_latency(Session& session);
void run_tune(Session& session);

}  // namespace pcie_bandwidth::runner
