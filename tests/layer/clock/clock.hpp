#pragma once

#include <chrono>

// On a busy machine a thread gets back from a wait late, which would spoil the rates that the
// layer plays. So this library, preloaded, replaces the monotonic clock with one that lags
// by as much as the calling thread is late. Only the layer sets the lag.
namespace layer {

std::chrono::steady_clock::time_point real_now();

// Of the calling thread.
std::chrono::nanoseconds& lag();

}  // namespace layer
