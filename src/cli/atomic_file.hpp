#pragma once

#include <filesystem>
#include <string_view>

// These throw std::system_error. All of them follow symbolic links, and leave the links in place.
namespace pcie_bandwidth::cli {

// A pipe or a character device, which is written to and never replaced.
bool is_stream(const std::filesystem::path& path);

// Tries what `write_file` will need, and changes nothing.
void probe_file(const std::filesystem::path& path);

// A reader, or a crash, finds either the old contents or the new.
void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace pcie_bandwidth::cli
