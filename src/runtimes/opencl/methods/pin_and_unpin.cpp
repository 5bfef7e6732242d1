#include "runtimes/opencl/methods/transfer.hpp"

namespace pcie_bandwidth::opencl {
namespace {

// Pins the whole pageable buffer and lets it go again. A small copy in between makes a lazy
// runtime do the work, and gives `verify` something to find.
class PinAndUnpin : public Transfer {
 public:
  explicit PinAndUnpin(const StreamSetup& setup) : Transfer(setup, Purpose::copies) {}

  Moved batch(unsigned copies) override {
    const auto memory = host_.first(spec_.capacity);
    for (unsigned copy = 0; copy < copies; ++copy) {
      cl::Buffer buffer;
      void* pinned = nullptr;
      try {
        buffer = lane_.context().make_host_buffer(spec_.capacity, memory.data());
        pinned = queue_.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ, 0, memory.size());
      } catch (const cl::Error& error) {
        throw DeviceError(ProblemKind::unsupported, describe(error));
      }
      queue_.enqueue_copy(Direction::h2d, device_, 0_B,
                          {static_cast<std::byte*>(pinned), spec_.size.count()});
      queue_.enqueueUnmapMemObject(buffer, pinned);
      queue_.finish();
    }
    return {.h2d = spec_.capacity * copies};
  }
};

}  // namespace

std::unique_ptr<Stream> open_pin_and_unpin(const StreamSetup& setup) {
  return std::make_unique<PinAndUnpin>(setup);
}

}  // namespace pcie_bandwidth::opencl
