#include "runtimes/discovery.hpp"

#include "runtimes/opencl/discovery.hpp"

namespace pcie_bandwidth::runtimes {

void prepare_environment(bool times_kernels) {
  if (times_kernels) opencl::flush_caches_between_kernels();
}

Discovery discover(std::optional<Api> /*api*/) { return opencl::discover(); }

}  // namespace pcie_bandwidth::runtimes
