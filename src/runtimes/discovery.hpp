#pragma once

#include "model/request.hpp"
#include "ports/runtime.hpp"

namespace pcie_bandwidth::runtimes {

// Sets the variables that drivers read as they start, so call it before any thread exists.
void prepare_environment(bool times_kernels);

// Lists the devices of this API or, without one, of all. Makes no context.
Discovery discover(std::optional<Api> api);

}  // namespace pcie_bandwidth::runtimes
