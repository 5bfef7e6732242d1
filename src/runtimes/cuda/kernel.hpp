#pragma once

#include <vector>

#include "runtimes/cuda/context.hpp"

namespace pcie_bandwidth::cuda {

class CudaKernel : public Kernel {
 public:
  CudaKernel(Context& context, KernelName name)
      : context_(context), function_(context.function(name)) {}

  void set_arguments(std::initializer_list<KernelArgument> arguments) override;
  std::size_t largest_group() const override;

  void launch(StreamHandle stream, Grid grid) const;

 private:
  Context& context_;
  FunctionHandle function_;
  std::vector<std::variant<std::uint32_t, std::uint64_t>> values_;
  std::vector<void*> pointers_;  // to the values, as the driver takes them
};

}  // namespace pcie_bandwidth::cuda
