#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace pcie_bandwidth::formats {

std::string utc_text(std::chrono::sys_seconds time);     // "2026-03-01T09:30:00Z"
std::string minute_text(std::chrono::sys_seconds time);  // "2026-03-01 09:30"
std::string date_text(std::chrono::sys_seconds time);    // "2026-03-01"
std::optional<std::chrono::sys_seconds> parse_utc(const std::string& text);

}  // namespace pcie_bandwidth::formats
