#include "formats/timestamp.hpp"

#include <array>
#include <ctime>

namespace pcie_bandwidth::formats {
namespace {

std::string in_layout(std::chrono::sys_seconds time, const char* layout) {
  const std::time_t seconds = time.time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), layout, &parts)};
}

}  // namespace

std::string utc_text(std::chrono::sys_seconds time) { return in_layout(time, "%FT%TZ"); }
std::string minute_text(std::chrono::sys_seconds time) { return in_layout(time, "%F %R"); }
std::string date_text(std::chrono::sys_seconds time) { return in_layout(time, "%F"); }

std::optional<std::chrono::sys_seconds> parse_utc(const std::string& text) {
  for (const char* layout : {"%FT%T%z", "%F %T%z"}) {
    std::tm parts{};
    if (strptime(text.c_str(), layout, &parts) != text.c_str() + text.size()) continue;
    const std::chrono::seconds offset(parts.tm_gmtoff);
    return std::chrono::sys_seconds(std::chrono::seconds(timegm(&parts))) - offset;
  }
  return std::nullopt;
}

}  // namespace pcie_bandwidth::formats
