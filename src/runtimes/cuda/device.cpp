#include "runtimes/cuda/device.hpp"

#include "runtimes/cuda/kernel.hpp"
#include "runtimes/cuda/memory.hpp"
#include "runtimes/cuda/queue.hpp"

namespace pcie_bandwidth::cuda {
namespace {

class CudaDevice : public Device {
 public:
  explicit CudaDevice(DeviceHandle device) : context_(device) {}

  std::unique_ptr<Queue> make_queue() override { return make_stream(context_); }

  std::unique_ptr<Kernel> make_kernel(KernelName name) override {
    return std::make_unique<CudaKernel>(context_, name);
  }

  ComputeUnits compute_units() override {
    const int count = attribute_of(context_.device(), Attribute::multiprocessor_count);
    return {.count = static_cast<unsigned>(count)};
  }

  std::unique_ptr<Buffer> allocate(Bytes size) override { return allocate_on_card(context_, size); }

  std::unique_ptr<PinnedMemory> allocate_pinned(Bytes size, HostUse use, Queue& queue) override {
    return allocate_on_host(context_, size, use, queue);
  }

  std::unique_ptr<PinnedMemory> pin(std::span<std::byte> pages, HostUse use,
                                    Queue& queue) override {
    return register_pages(context_, pages, use, queue);
  }

  bool can_access(const Device& peer) override {
    const auto* other = dynamic_cast<const CudaDevice*>(&peer);
    int granted = 0;
    if (other != nullptr) {
      driver().can_access_peer(&granted, context_.device(), other->context_.device());
    }
    return granted != 0;
  }

  std::unique_ptr<PeerAccess> enable_access(Device& peer) override {
    auto* other = dynamic_cast<CudaDevice*>(&peer);
    if (other == nullptr) {
      throw DeviceError(ProblemKind::unsupported, "CUDA does not drive the other GPU");
    }
    return enable_peer_access(context_, other->context_);
  }

 private:
  Context context_;
};

}  // namespace

std::shared_ptr<Device> make_device(DeviceHandle device) {
  return std::make_shared<CudaDevice>(device);
}

}  // namespace pcie_bandwidth::cuda
