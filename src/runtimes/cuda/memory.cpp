#include "runtimes/cuda/memory.hpp"

namespace pcie_bandwidth::cuda {
namespace {

// Both ways to pin take the same flags.
unsigned pinning_flags(HostUse use) {
  constexpr unsigned portable = 1;  // pinned for every card's context
  constexpr unsigned device_map = 2;
  return use == HostUse::kernels ? portable | device_map : portable;
}

class CardMemory : public AddressedBuffer {
 public:
  CardMemory(Context& context, Bytes size)
      : memory_(context, driver().free, driver().allocate, size.count()) {
    address = memory_.get();
  }

 private:
  Owned<Address> memory_;
};

class PinnedPages : public PinnedMemory {
 public:
  template <typename Pin>
  PinnedPages(Context& context, Queue& queue, Bytes size, const Entry<void*>& unpin, const Pin& pin)
      : start_(context, unpin, pin), size_(size), queue_(queue) {}
  ~PinnedPages() override { queue_.drain(); }

  std::span<std::byte> bytes() override {
    if (with_kernels_) {
      queue_.finish();
      with_kernels_ = false;
    }
    return {static_cast<std::byte*>(start_.get()), size_.count()};
  }

  const Buffer& for_kernels() override {
    if (mapped_.address == 0) {
      start_.context().enter().address_of_host(&mapped_.address, start_.get(), 0);
    }
    with_kernels_ = true;
    return mapped_;
  }

 private:
  Owned<void*> start_;
  Bytes size_;
  Queue& queue_;
  AddressedBuffer mapped_;
  bool with_kernels_ = false;
};

}  // namespace

std::unique_ptr<Buffer> allocate_on_card(Context& context, Bytes size) {
  return std::make_unique<CardMemory>(context, size);
}

std::unique_ptr<PinnedMemory> allocate_on_host(Context& context, Bytes size, HostUse use,
                                               Queue& queue) {
  return std::make_unique<PinnedPages>(context, queue, size, driver().free_host, [&](void** start) {
    driver().allocate_host(start, size.count(), pinning_flags(use));
  });
}

std::unique_ptr<PinnedMemory> register_pages(Context& context, std::span<std::byte> pages,
                                             HostUse use, Queue& queue) {
  const auto pin = [&](void** start) {
    driver().register_host(pages.data(), pages.size(), pinning_flags(use));
    *start = pages.data();
  };
  return std::make_unique<PinnedPages>(context, queue, Bytes(pages.size()),
                                       driver().unregister_host, pin);
}

}  // namespace pcie_bandwidth::cuda
