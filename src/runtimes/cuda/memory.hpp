#pragma once

#include <memory>
#include <span>

#include "runtimes/cuda/context.hpp"

namespace pcie_bandwidth::cuda {

std::unique_ptr<Buffer> allocate_on_card(Context& context, Bytes size);
std::unique_ptr<PinnedMemory> allocate_on_host(Context& context, Bytes size, HostUse use,
                                               Queue& queue);
std::unique_ptr<PinnedMemory> register_pages(Context& context, std::span<std::byte> pages,
                                             HostUse use, Queue& queue);

// Every Buffer that this runtime makes.
struct AddressedBuffer : Buffer {
  Address address = 0;
};

inline Address address_of(const Buffer& buffer, Bytes offset = 0_B) {
  return static_cast<const AddressedBuffer&>(buffer).address + offset.count();
}

}  // namespace pcie_bandwidth::cuda
