#include <algorithm>

#include "runtimes/opencl/methods/transfer.hpp"

namespace pcie_bandwidth::opencl {
namespace {

struct Shape {
  std::size_t items;
  std::size_t group;
};

Shape shape_for(const cl::Device& device, const cl::Kernel& kernel, Bytes size) {
  const std::size_t group =
      std::min<std::size_t>(256, kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device));
  const Bytes per_group = 16_B * group;
  std::size_t groups = (size + per_group - 1_B) / per_group;
  // A GPU does best with a few resident groups that stride through the buffer together. A CPU
  // runs its work-items one after another, so striding would defeat its caches.
  const bool is_cpu = device.getInfo<CL_DEVICE_LOCAL_MEM_TYPE>() != CL_LOCAL;
  if (!is_cpu) groups = std::min(groups, 8UL * device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
  return {groups * group, group};
}

class KernelCopy : public Transfer {
 public:
  explicit KernelCopy(const StreamSetup& setup)
      : Transfer(setup, Purpose::kernels),
        kernel_(lane_.context().make_kernel("copy_bytes")),
        shape_(shape_for(lane_.context().device(), kernel_, spec_.size)) {
    const cl::Buffer& host = host_.for_kernels();
    const bool to_device = spec_.direction == Direction::h2d;
    set_arguments(kernel_, to_device ? device_ : host, to_device ? host : device_,
                  cl_ulong{spec_.size.count()});
  }

  void poison_destination() override {
    Transfer::poison_destination();
    host_.for_kernels();
  }

  // One launch a copy: a loop inside the kernel could read the GPU's cache instead of the host.
  Moved batch(unsigned copies) override {
    for (unsigned copy = 0; copy < copies; ++copy) {
      queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, shape_.items, shape_.group);
    }
    wait_.finish(queue_);
    return moved(copies);
  }

 private:
  cl::Kernel kernel_;
  Shape shape_;
};

}  // namespace

std::unique_ptr<Stream> open_kernel_copy(const StreamSetup& setup) {
  return std::make_unique<KernelCopy>(setup);
}

}  // namespace pcie_bandwidth::opencl
