#include <algorithm>

#include "workloads/transfer.hpp"

namespace pcie_bandwidth::workloads {
namespace {

Grid grid_for(ComputeUnits units, const Kernel& kernel, Bytes size) {
  const std::size_t group = std::min<std::size_t>(256, kernel.largest_group());
  const Bytes per_group = 16_B * group;
  std::size_t groups = (size + per_group - 1_B) / per_group;
  // A GPU does best with a few resident groups that stride through the buffer together. A CPU
  // runs its work-items one after another, so striding would defeat its caches.
  if (!units.serial) groups = std::min(groups, 8UL * units.count);
  return {groups * group, group};
}

class KernelCopy : public Transfer {
 public:
  explicit KernelCopy(StreamResources with)
      : Transfer(std::move(with), Purpose::kernels),
        kernel_(with_.device.make_kernel(KernelName::copy_bytes)),
        grid_(grid_for(with_.device.compute_units(), *kernel_, spec_.size)) {
    const Buffer* host = &host_->pinned->for_kernels();
    const bool to_device = spec_.direction == Direction::h2d;
    kernel_->set_arguments(
        {to_device ? &device() : host, to_device ? host : &device(), spec_.size.count()});
  }

  void poison_destination() override {
    Transfer::poison_destination();
    host_->pinned->for_kernels();
  }

  // One launch a copy: a loop inside the kernel could read the GPU's cache instead of the host.
  Moved batch(unsigned copies) override {
    for (unsigned copy = 0; copy < copies; ++copy) queue_.launch(*kernel_, grid_);
    wait_.finish(queue_);
    return moved(copies);
  }

 private:
  std::unique_ptr<Kernel> kernel_;
  Grid grid_;
};

}  // namespace

std::unique_ptr<Stream> open_kernel_copy(StreamResources with) {
  return std::make_unique<KernelCopy>(std::move(with));
}

}  // namespace pcie_bandwidth::workloads
