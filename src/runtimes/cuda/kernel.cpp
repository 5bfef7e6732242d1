#include "runtimes/cuda/kernel.hpp"

#include <numeric>

#include "runtimes/cuda/memory.hpp"

namespace pcie_bandwidth::cuda {
namespace {

constexpr std::size_t usual_block = 256;

Address as_parameter(const Buffer* buffer) { return address_of(*buffer); }
std::uint32_t as_parameter(std::uint32_t number) { return number; }
std::uint64_t as_parameter(std::uint64_t number) { return number; }

}  // namespace

void CudaKernel::set_arguments(std::initializer_list<KernelArgument> arguments) {
  values_.clear();
  pointers_.clear();
  for (const KernelArgument& argument : arguments) {
    std::visit([&](auto value) { values_.emplace_back(as_parameter(value)); }, argument);
  }
  for (auto& value : values_)
    std::visit([&](auto& number) { pointers_.push_back(&number); }, value);
}

std::size_t CudaKernel::largest_group() const {
  int threads = 0;
  context_.enter().function_attribute(&threads, FunctionAttribute::max_threads_per_block,
                                      function_);
  return threads;
}

void CudaKernel::launch(StreamHandle stream, Grid grid) const {
  const std::size_t block = grid.group.value_or(std::gcd(grid.items, usual_block));
  context_.enter().launch(function_, static_cast<unsigned>(grid.items / block), 1, 1,
                          static_cast<unsigned>(block), 1, 1, 0, stream,
                          const_cast<void**>(pointers_.data()), nullptr);
}

}  // namespace pcie_bandwidth::cuda
