#pragma once

#include <functional>

#include "shares.hpp"

// Transfers as a fluid. The real runtime moves the bytes at once; here they drain from their
// queues at the rates that the limits allow, and whoever waits for them sleeps until they have.
namespace layer {

// A place in a queue: the bytes that were submitted up to there.
struct Mark {
  cl_command_queue queue = nullptr;
  double bytes = 0;
};

void submit(cl_command_queue handle, const Route& route, double bytes);
Mark end_of(cl_command_queue queue);

// Runs the runtime's own wait, then sleeps until the queue has drained up to the mark.
cl_int await(const Mark& mark, const std::function<cl_int()>& real_wait);

// Asks the scheduler to wake this process's threads promptly on a busy machine. Needs no root.
void request_prompt_wakeups();

}  // namespace layer
