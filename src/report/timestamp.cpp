#include "pcie_bandwidth/report/timestamp.hpp"

#include <array>
#include <ctime>

namespace pcie_bandwidth::report {
namespace {

constexpr const char* layout = "%Y-%m-%dT%H:%M:%SZ";

}  // namespace

std::string utc_text(std::chrono::sys_seconds time) {
  const std::time_t seconds = time.time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), layout, &parts)};
}

std::optional<std::chrono::sys_seconds> parse_utc(const std::string& text) {
  std::tm parts{};
  if (strptime(text.c_str(), layout, &parts) != text.c_str() + text.size()) return std::nullopt;
  return std::chrono::sys_seconds(std::chrono::seconds(timegm(&parts)));
}

}  // namespace pcie_bandwidth::report
