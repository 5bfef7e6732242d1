#pragma once

#include <string_view>

#include "config.hpp"

// What happens to each device as time passes: file changes, slow spells and faults.
namespace layer {

// Starts the device's time if need be, and makes the file changes that are due.
void note_load(DeviceIndex device);

// The factor on the device's rate at this moment.
double current_speed(DeviceIndex device);

// Counts one occasion, and returns the fault that strikes it, if any.
const Fault* fault_for(std::string_view occasion, DeviceIndex device);

// Counts a call of the driver. Returns the fault with which it must fail, if any, and does not
// return from one that hangs or crashes.
const Fault* enter_call(std::string_view function, DeviceIndex device);

}  // namespace layer
