#pragma once

#include <CL/cl_icd.h>

#include "config.hpp"
#include "facts.hpp"

namespace layer {

// The real runtime.
inline cl_icd_dispatch runtime;

// Each of these replaces some entries of the table.
void take_turns(cl_icd_dispatch& table);
void play_devices(cl_icd_dispatch& table);
void play_host_memory(cl_icd_dispatch& table);
void play_transfers(cl_icd_dispatch& table);
// Wraps the entries as they now are, to count calls and handles and to make calls fail or hang.
void watch_calls(cl_icd_dispatch& table);

// clEnqueueCopyBufferP2PAMD.
cl_int copy_to_peer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                    size_t to_offset, size_t size, cl_uint wait_count, const cl_event* wait_list,
                    cl_event* event);

// The device that each object belongs to.
inline Facts<DeviceIndex>& owners() { return lasting<Facts<DeviceIndex>>(); }
inline DeviceIndex owner_of(const void* handle) { return owners().of(handle).value_or(no_device); }

}  // namespace layer
