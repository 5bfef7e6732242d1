#include <algorithm>
#include <bit>
#include <cstring>

#include "runtimes/opencl/methods/methods.hpp"

namespace pcie_bandwidth::opencl {
namespace {

// One entry per cache line, each naming the next. Their number is odd, so that no count of steps
// that we use comes back to where it began, where a kernel that never ran would seem right.
class HostRead : public Stream {
 public:
  explicit HostRead(const StreamSetup& setup)
      : queue_(setup.lane.queue()),
        kernel_(setup.lane.context().make_kernel("chase")),
        position_(setup.lane.context().make_device_buffer(Bytes(sizeof(cl_uint)))),
        groups_(setup.lane.context().device().getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()),
        lines_(static_cast<cl_uint>(setup.spec.capacity / line_size - 1) | 1U) {
    HostBuffer& host =
        setup.lane.host_buffer(Purpose::kernels, setup.spec.host, setup.spec.capacity, setup.work);
    host.holds.reset();
    for (cl_uint line = 0; line < lines_; ++line) {
      const cl_uint next = entry_of(line + 1);
      std::memcpy(&host.bytes()[(line_size * line).count()], &next, sizeof next);
    }
    facts_ = host.facts(setup.work.numa());
    chain_ = host.for_kernels();
    queue_.enqueueFillBuffer(position_, entry_of(0), 0, sizeof(cl_uint));
  }

  Moved batch(unsigned copies) override {
    const cl_uint steps = copies * reads_per_copy;
    // A launch reads no line twice, or the second read would come from the GPU's cache.
    for (cl_uint done = 0; done < steps; done += lines_) {
      // A large prime visits every compute unit, and far-apart ones first.
      group_ = (group_ + 7919) % groups_;
      set_arguments(kernel_, chain_, std::min(steps - done, lines_), group_, position_);
      queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, groups_, 1);
    }
    queue_.finish();
    line_ = (line_ + steps) % lines_;
    return {.h2d = Bytes(sizeof(cl_uint)) * steps};
  }

  Checked after_batch() override {
    using Entry = std::array<std::uint8_t, sizeof(cl_uint)>;
    const auto expected = std::bit_cast<Entry>(entry_of(line_));
    Entry found{};
    queue_.copy_now(Direction::d2h, position_, 0_B, std::as_writable_bytes(std::span(found)));
    if (found == expected) return {.intact = Bytes(sizeof found)};
    return {.corruptions = {{.expected = {expected.begin(), expected.end()},
                             .found = {found.begin(), found.end()}}}};
  }

  Checked verify() override { return {}; }  // every batch has been checked
  HostFacts host_facts() const override { return facts_; }

 private:
  static constexpr Bytes line_size = 128_B;
  static constexpr cl_uint reads_per_copy = 256;

  cl_uint entry_of(cl_uint line) const {
    return static_cast<cl_uint>(line_size * (line % lines_) / Bytes(sizeof(cl_uint)));
  }

  Queue queue_;
  cl::Kernel kernel_;
  cl::Buffer chain_;
  cl::Buffer position_;
  cl_uint groups_;
  cl_uint lines_;
  cl_uint group_ = 0;
  cl_uint line_ = 0;
  HostFacts facts_;
};

}  // namespace

std::unique_ptr<Stream> open_host_read(const StreamSetup& setup) {
  return std::make_unique<HostRead>(setup);
}

}  // namespace pcie_bandwidth::opencl
