#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/names.hpp"
#include "model/pci_address.hpp"
#include "model/units.hpp"

namespace pcie_bandwidth {

struct LinkMode {
  std::optional<int> generation;
  std::optional<int> width;

  bool operator==(const LinkMode&) const = default;
};

// One way, after encoding. Unknown unless both generation and width are known.
std::optional<Rate> rate_of(const LinkMode& mode);

std::string to_string(const LinkMode& mode);  // "Gen4 x16", "Gen4 x?", "unknown"

enum class ErrorKind { correctable, nonfatal, fatal, replay };
constexpr auto names_of(ErrorKind) {
  return name_list("correctable", "nonfatal", "fatal", "replay");
}

struct ErrorCount {
  PciAddress device;  // the end of the hop that counts
  ErrorKind kind = ErrorKind::correctable;
  std::uint64_t count = 0;

  bool operator==(const ErrorCount&) const = default;
};

// The rates that `inside_card` and `tunnel` hops claim are fiction.
enum class HopKind { real, inside_card, tunnel };
constexpr auto names_of(HopKind) { return name_list("real", "inside-card", "tunnel"); }

// What the upper end of a hop is. A `chipset` uplink advertises more lanes than it has.
enum class PortKind { physical, hidden, emulated, chipset };
constexpr auto names_of(PortKind) { return name_list("physical", "hidden", "emulated", "chipset"); }

struct Hop {
  std::optional<PciAddress> port;  // upper end
  PciAddress device;               // lower end
  HopKind kind = HopKind::real;
  PortKind port_kind = PortKind::physical;
  LinkMode mode;
  LinkMode port_limit;
  LinkMode device_limit;
  std::optional<Rate> rate;  // of `mode`, or all that an lstopo export knows
  // One entry per readable counter, so empty means that errors cannot be seen here. A reading
  // holds the counters' values; a run holds how far they rose during it.
  std::vector<ErrorCount> errors;

  bool operator==(const Hop&) const = default;
};

// A hop lost speed or width during unbroken copying, after it had settled.
struct LinkFall {
  Duration time{};  // since the run began
  PciAddress device;
  LinkMode from;
  LinkMode to;

  bool operator==(const LinkFall&) const = default;
};

// The path from the root port to a GPU. `mode`, `rate` and `device` are its slowest real hop's.
struct Link {
  LinkMode mode;
  std::optional<Rate> rate;
  std::optional<PciAddress> device;
  bool under_load = false;          // read while data moved; idle links slow down
  std::vector<Hop> hops;            // root port first
  std::vector<LinkFall> falls;      // bounded in number
  std::optional<Duration> watched;  // the time over which the errors were counted

  bool operator==(const Link&) const = default;
};

// A link over these hops, with the slowest real one picked out.
Link link_over(std::vector<Hop> hops);

}  // namespace pcie_bandwidth
