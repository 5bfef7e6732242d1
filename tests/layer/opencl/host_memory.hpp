#pragma once

#include <CL/cl.h>

#include <string>

namespace layer {

// How the memory at this address is pinned: "own", "driver", or "pageable" for not at all.
std::string pinning_at(const void* address);

// Whether a kernel reaches this buffer over the link.
bool stays_on_host(cl_mem buffer);

}  // namespace layer
