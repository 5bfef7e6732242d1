#include "runtimes/opencl/device.hpp"

#include "workloads/workloads.hpp"

#include <array>

#include "runtimes/opencl/methods/methods.hpp"

namespace pcie_bandwidth::opencl {
namespace {

std::unique_ptr<Stream> open_method(const StreamSetup& setup) {
  switch (setup.spec.method) {
    case Method::queued_copy:
    case Method::blocking_copy:
      return open_driver_copy(setup);
    case Method::batched_copy:
      throw DeviceError(ProblemKind::unsupported, "OpenCL has no batched copies");
    case Method::kernel_copy:
      return open_kernel_copy(setup);
    case Method::staged_copy:
      return open_staged_copy(setup);
    case Method::pin_and_unpin:
      return open_pin_and_unpin(setup);
    case Method::host_read:
      return open_host_read(setup);
    case Method::round_trip:
    case Method::round_trip_both_ways:
      return open_round_trip(setup);
    case Method::wake:
      return open_wake(setup);
  }
  throw std::logic_error("no such method");
}

// OpenCL's errors do not leave this module.
template <typename Call>
auto translating(const Call& call) {
  try {
    return call();
  } catch (const cl::Error& error) {
    throw translate(error);
  }
}

class TranslatingStream : public Stream {
 public:
  TranslatingStream(StreamResources& lane, const StreamSpec& spec, const Numa& numa,
                    Heartbeat heartbeat)
      : work_(numa, spec.helper_cores, std::move(heartbeat)), inner_(translating([&] {
          return open_method({lane, spec, work_});
        })) {}

  Moved batch(unsigned copies) override {
    return translating([&] { return inner_->batch(copies); });
  }
  Checked after_batch() override {
    return translating([&] { return inner_->after_batch(); });
  }
  void poison_destination() override {
    translating([&] { inner_->poison_destination(); });
  }
  Checked verify() override {
    return translating([&] { return inner_->verify(); });
  }
  HostFacts host_facts() const override { return inner_->host_facts(); }

 private:
  HostWork work_;
  std::unique_ptr<Stream> inner_;
};

class OpenClDevice : public Device, public StreamFactory {
 public:
  OpenClDevice(const cl::Device& device)
      : context_(device), lanes_{StreamResources(context_), StreamResources(context_)} {}

  std::unique_ptr<Stream> open(const StreamSpec& spec, Heartbeat heartbeat) override {
    return std::make_unique<TranslatingStream>(lanes_.at(spec.channel), spec, *numa_,
                                               std::move(heartbeat));
  }

  // The streams above do not go through the primitives yet.
  [[noreturn]] static void missing() { throw std::logic_error("no such primitive"); }
  std::unique_ptr<pcie_bandwidth::Queue> make_queue() override { missing(); }
  std::unique_ptr<Kernel> make_kernel(KernelName) override { missing(); }
  ComputeUnits compute_units() override { missing(); }
  std::unique_ptr<Buffer> allocate(Bytes) override { missing(); }
  std::unique_ptr<PinnedMemory> allocate_pinned(Bytes, HostUse, pcie_bandwidth::Queue&) override {
    missing();
  }
  std::unique_ptr<PinnedMemory> pin(std::span<std::byte>, HostUse,
                                    pcie_bandwidth::Queue&) override {
    missing();
  }
  bool can_access(const Device&) override { missing(); }
  std::unique_ptr<PeerAccess> enable_access(Device&) override { missing(); }

  std::shared_ptr<const Numa> numa_;

 private:
  Context context_;
  std::array<StreamResources, 2> lanes_;
};

}  // namespace

std::shared_ptr<Device> make_device(const cl::Device& device) {
  return std::make_shared<OpenClDevice>(device);
}

}  // namespace pcie_bandwidth::opencl

std::shared_ptr<pcie_bandwidth::StreamFactory> pcie_bandwidth::workloads::streams_on(
    const RuntimeDevice& device, std::shared_ptr<const Numa> numa) {
  auto streams = std::static_pointer_cast<opencl::OpenClDevice>(device.device);
  streams->numa_ = std::move(numa);
  return streams;
}
