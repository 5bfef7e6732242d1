#pragma once

#include <functional>
#include <string>
#include <string_view>
#include "formats/fields.hpp"

namespace pcie_bandwidth::formats {

using TextEdit = std::function<std::string(std::string_view field, const std::string& text)>;

// Replaces every text that the walk comes to, in place. So it must not walk through a constant.
void edit_texts(const std::function<void(Fields&)>& walk, const TextEdit& edit);

}  // namespace pcie_bandwidth::formats
