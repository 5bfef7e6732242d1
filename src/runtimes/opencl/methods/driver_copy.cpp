#include "runtimes/opencl/methods/transfer.hpp"

namespace pcie_bandwidth::opencl {
namespace {

class DriverCopy : public Transfer {
 public:
  explicit DriverCopy(const StreamSetup& setup) : Transfer(setup, Purpose::copies) {}

  Moved batch(unsigned copies) override {
    const auto host = host_.bytes();
    const bool blocking = spec_.method == Method::blocking_copy;
    for (unsigned copy = 0; copy < copies; ++copy) {
      const Bytes offset = next_offset();
      const auto stretch = part_of(host, offset, spec_.size);
      if (blocking) {
        queue_.copy_now(spec_.direction, device_, offset, stretch);
      } else {
        queue_.enqueue_copy(spec_.direction, device_, offset, stretch);
      }
    }
    if (!blocking) wait_.finish(queue_);
    // A blocking write may return as soon as the driver has taken the data.
    if (blocking && spec_.direction == Direction::h2d) queue_.finish();
    return moved(copies);
  }
};

class Wake : public DriverCopy {
 public:
  explicit Wake(const StreamSetup& setup)
      : DriverCopy(setup),
        side_queue_(lane_.context().make_queue()),
        spin_(lane_.context().make_kernel("spin")),
        items_(64UL * lane_.context().device().getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()),
        sink_(lane_.context().make_device_buffer(Bytes(sizeof(cl_uint)) * items_)) {
    constexpr cl_uint steps = 1U << 18U;  // about a millisecond on a GPU
    set_arguments(spin_, sink_, steps);
  }

  Moved batch(unsigned copies) override {
    side_queue_.enqueueNDRangeKernel(spin_, cl::NullRange, items_);
    side_queue_.flush();
    return DriverCopy::batch(copies);
  }

  Checked after_batch() override {
    side_queue_.finish();
    return {};
  }

 private:
  Queue side_queue_;
  cl::Kernel spin_;
  std::size_t items_;
  cl::Buffer sink_;
};

}  // namespace

std::unique_ptr<Stream> open_driver_copy(const StreamSetup& setup) {
  return std::make_unique<DriverCopy>(setup);
}

std::unique_ptr<Stream> open_wake(const StreamSetup& setup) {
  return std::make_unique<Wake>(setup);
}

}  // namespace pcie_bandwidth::opencl
