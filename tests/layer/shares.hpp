#pragma once

#include <string_view>
#include <vector>

#include "config.hpp"

namespace layer {

struct Route {
  DeviceIndex device = no_device;
  std::string_view direction;
  DeviceIndex peer = no_device;  // where a direct copy goes

  bool operator==(const Route&) const = default;
};

bool is_limited(const Route& route);

// The bytes per second of each route while all of them are in use: every rate grows in proportion
// to its device's weight until a limit on its way is full. Every route must have a limit.
std::vector<double> share_out(const std::vector<Route>& routes);

}  // namespace layer
