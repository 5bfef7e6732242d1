#include "shares.hpp"

#include <algorithm>
#include <limits>

namespace layer {
namespace {

bool passes(const Route& route, const Limit& limit) {
  return std::ranges::count(limit.devices, route.device) > 0 &&
         std::ranges::count(limit.directions, route.direction) > 0 &&
         (limit.peers.empty() || std::ranges::count(limit.peers, route.peer) > 0);
}

double weight_of(const Route& route) { return config().devices.at(route.device).weight; }

// The rate per unit of weight at which the routes that have no rate yet would fill the limit.
double filling_level(const Limit& limit, const std::vector<Route>& routes,
                     const std::vector<double>& rates) {
  double room = limit.bytes_per_second;
  double weight = 0;
  for (std::size_t i = 0; i < routes.size(); ++i) {
    if (!passes(routes[i], limit)) continue;
    room -= rates[i];
    if (rates[i] == 0) weight += weight_of(routes[i]);
  }
  return weight > 0 ? room / weight : std::numeric_limits<double>::infinity();
}

}  // namespace

bool is_limited(const Route& route) {
  return std::ranges::any_of(config().limits,
                             [&](const Limit& limit) { return passes(route, limit); });
}

std::vector<double> share_out(const std::vector<Route>& routes) {
  std::vector<double> rates(routes.size());
  const auto level_of = [&](const Limit& limit) { return filling_level(limit, routes, rates); };
  while (std::ranges::count(rates, 0.0) > 0) {
    const Limit& tightest = *std::ranges::min_element(config().limits, {}, level_of);
    const double level = level_of(tightest);
    for (std::size_t i = 0; i < routes.size(); ++i) {
      if (rates[i] == 0 && passes(routes[i], tightest)) rates[i] = level * weight_of(routes[i]);
    }
  }
  return rates;
}

}  // namespace layer
