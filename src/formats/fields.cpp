#include "formats/fields.hpp"
#include <algorithm>
#include <utility>

namespace pcie_bandwidth::formats {
namespace {

// Over thirty years, and small enough that two durations can be added.
constexpr std::uint64_t longest_ns = 1'000'000'000'000'000'000;

template <typename Value>
void store_if(bool fills, Value& value, Value found) {
  if (fills) value = std::move(found);
}

}  // namespace

void Fields::signed_ratio(const char* name, std::optional<double>& value) {
  if (!enter(name, Use::usual)) return;
  if (is_known(value.has_value())) store_if(fills_, value, {real(value.value_or(0), true)});
  leave();
}

void Fields::visit(bool& value) { store_if(fills_, value, truth(value)); }
void Fields::visit(double& value) { store_if(fills_, value, real(value, false)); }
void Fields::visit(std::string& value) { store_if(fills_, value, text(value)); }
void Fields::visit(PciAddress& value) { store_if(fills_, value, address(value)); }
void Fields::visit(std::chrono::sys_seconds& value) { store_if(fills_, value, time(value)); }

void Fields::visit(Rate& rate) {
  store_if(fills_, rate, Rate::from_gb_s(real(rate.gb_s(), false)));
}

void Fields::visit(Bytes& size) { store_if(fills_, size, Bytes(whole(size.count(), UINT64_MAX))); }

void Fields::visit(Duration& duration) {
  const auto count = static_cast<std::uint64_t>(std::max(duration, Duration{}).count());
  store_if(fills_, duration, Duration(whole(count, longest_ns)));
}

}  // namespace pcie_bandwidth::formats
