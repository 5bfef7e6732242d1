#include "device.hpp"

#include <array>

#include "methods/methods.hpp"

namespace pcie_bandwidth::opencl {
namespace {

std::unique_ptr<Stream> open_method(const StreamSetup& setup) {
  switch (setup.spec.method) {
    case Method::queued_copy:
    case Method::blocking_copy:
      return open_driver_copy(setup);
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
  TranslatingStream(Lane& lane, const StreamSpec& spec, const Numa& numa, Heartbeat heartbeat)
      : work_(numa, spec.helper_cores, std::move(heartbeat)), inner_(translating([&] {
          return open_method({lane, spec, work_});
        })) {}

  Moved batch(unsigned copies) override {
    return translating([&] { return inner_->batch(copies); });
  }
  Checked after_batch() override {
    return translating([&] { return inner_->after_batch(); });
  }
  void spoil_destination() override {
    translating([&] { inner_->spoil_destination(); });
  }
  Checked verify() override {
    return translating([&] { return inner_->verify(); });
  }
  HostFacts host_facts() const override { return inner_->host_facts(); }

 private:
  HostWork work_;
  std::unique_ptr<Stream> inner_;
};

class OpenClDevice : public Device {
 public:
  OpenClDevice(const cl::Device& device, std::shared_ptr<const Numa> numa)
      : numa_(std::move(numa)), context_(device), lanes_{Lane(context_), Lane(context_)} {}

  std::unique_ptr<Stream> open(const StreamSpec& spec, Heartbeat heartbeat) override {
    return std::make_unique<TranslatingStream>(lanes_.at(spec.lane), spec, *numa_,
                                               std::move(heartbeat));
  }

 private:
  std::shared_ptr<const Numa> numa_;
  Context context_;
  std::array<Lane, 2> lanes_;
};

}  // namespace

std::shared_ptr<Device> make_device(const cl::Device& device, std::shared_ptr<const Numa> numa) {
  return std::make_shared<OpenClDevice>(device, std::move(numa));
}

}  // namespace pcie_bandwidth::opencl
