#pragma once

#include <optional>
#include <vector>

#include "model/ids.hpp"
#include "model/transfer.hpp"

namespace pcie_bandwidth {

// Where a worker ran and where its host memory was.
struct Placement {
  CoreId core{};
  std::optional<NodeId> requested_node;  // where the pages were meant to go
  std::optional<NodeId> memory_node;     // where they were found
  bool asked = false;                    // the user or `matrix` chose it, so remote is no fault

  bool operator==(const Placement&) const = default;
};

// A measurement of a case that was measured again.
struct Reading {
  std::optional<Pinning> pinning;
  Rate rate;
  std::vector<Rate> samples;

  bool operator==(const Reading&) const = default;
};

// One GPU and direction in one case.
struct Result {
  GpuIndex gpu{};
  Placement placement;
  Direction direction = Direction::h2d;
  bool bidirectional = false;
  Memory memory = Memory::pinned;
  std::optional<Pinning> pinning;  // the method that was really used
  Engine engine = Engine::dma;
  std::optional<Staging> staging;
  Bytes size;
  std::optional<Bytes> span;  // of the host memory that the copies went round, if more than `size`
  std::vector<GpuIndex> alongside;  // the other GPUs copying meanwhile

  std::optional<Rate> rate;  // the median; unknown if there is a `problem` or no sample
  // In the order taken. For `soak`, at most 100 equal stretches of the run.
  std::vector<Rate> samples;
  std::vector<Reading> other_readings;  // the ones that this reading was preferred to
  std::optional<bool> verified;         // unknown if the data was not checked
  std::optional<Corruption> corruption;
  std::optional<Problem> problem;

  bool operator==(const Result&) const = default;
};

inline Bytes span_of(const Result& result) { return result.span.value_or(result.size); }

inline bool may_be_cached(const Result& result) {
  return result.direction == Direction::d2h && span_of(result) < beyond_cache;
}

// Everything that moved in one case while all its streams were copying. A bidirectional case has
// one even with a single GPU: the sum of both directions.
struct Total {
  std::vector<GpuIndex> gpus;
  Flow flow = Flow::h2d;
  Memory memory = Memory::pinned;
  Engine engine = Engine::dma;
  Bytes size;
  Rate rate;

  bool operator==(const Total&) const = default;
};

// How the rate of one GPU and method grows with size. Made from four sizes or more.
struct Sweep {
  GpuIndex gpu{};
  Direction direction = Direction::h2d;
  bool bidirectional = false;
  Memory memory = Memory::pinned;
  Engine engine = Engine::dma;
  Rate peak;
  Bytes half_size;    // the smallest size measured that reaches half of the peak
  Bytes ninety_size;  // and 90% of it

  bool operator==(const Sweep&) const = default;
};

// A small blocking copy each way, or one step of a kernel's dependent reads of host memory.
enum class LatencyKind { h2d, d2h, host_read };
constexpr auto names_of(LatencyKind) { return name_list("h2d", "d2h", "host-read"); }

struct Latency {
  GpuIndex gpu{};
  Placement placement;
  LatencyKind kind = LatencyKind::h2d;
  Bytes size;
  std::optional<Duration> minimum;
  std::optional<Duration> median;
  std::optional<Duration> p99;  // unknown for `host_read`, whose samples are means of many reads
  std::vector<Duration> samples;
  std::optional<bool> verified;
  std::optional<Corruption> corruption;
  std::optional<Problem> problem;

  bool operator==(const Latency&) const = default;
};

}  // namespace pcie_bandwidth
