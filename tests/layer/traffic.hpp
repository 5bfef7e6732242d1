#pragma once

#include <functional>

#include "shares.hpp"

// Transfers as a fluid. The real runtime moves the bytes at once; here they drain from their
// queues at the rates that the limits allow, and whoever waits for them sleeps until they have.
// On the caller's clock, submitting takes no time and a wait ends just when its bytes have drained.
namespace layer {

using RealCall = std::function<int()>;  // gives the API's status, which is 0 for success
using QueueHandle = const void*;

// A place in a queue: the bytes that were submitted up to there.
struct Mark {
  QueueHandle queue = nullptr;
  double bytes = 0;
};

struct Load {
  Route route;
  double bytes = 0;
  bool large = false;
};

int submit(QueueHandle handle, const Load& load, const RealCall& enqueue);
Mark end_of(QueueHandle queue);
int await(const Mark& mark, const RealCall& wait);

}  // namespace layer
