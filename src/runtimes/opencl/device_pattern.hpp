#pragma once

#include "runtimes/opencl/context.hpp"
#include "workloads/pattern.hpp"

namespace pcie_bandwidth::opencl {

using workloads::Pattern;

// Writes and checks patterns with kernels, so that the data need not cross the link for it.
class DevicePattern {
 public:
  struct Answer {
    std::optional<Bytes> wrong_word;  // the offset of the first
    // Set if the few bytes of the answer were themselves damaged on their way to the host.
    std::optional<Corruption> damaged;
  };

  DevicePattern(Context& context, Queue queue);

  // These two only enqueue. A check covers up to 16 GiB, from a whole number of words.
  void fill(const cl::Buffer& buffer, Bytes size, const Pattern& pattern);
  void start_check(const cl::Buffer& buffer, Bytes begin, Bytes end, const Pattern& pattern);
  Answer finish_check();

 private:
  using Words = std::array<cl_uint, 2>;  // as check_pattern describes them

  void launch(const cl::Kernel& kernel, Bytes size) const;
  Words read_answer() const;
  void clear_answer() const;

  Queue queue_;
  cl::Kernel fill_;
  cl::Kernel check_;
  cl::Buffer answer_;
  Bytes begin_;
  Bytes end_;
  cl_uint token_ = 0;
};

}  // namespace pcie_bandwidth::opencl
