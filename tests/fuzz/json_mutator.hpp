#pragma once

#include <algorithm>
#include <array>
#include <random>
#include <string>

#include "fuzz.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace pcie_bandwidth {

// Random bytes seldom leave JSON valid, so most mutations give one number an extreme value.
inline std::size_t mutate_json(std::uint8_t* data, std::size_t size, std::size_t room,
                               unsigned seed) {
  static constexpr std::array extremes{"0",
                                       "1",
                                       "-1",
                                       "null",
                                       "1e308",
                                       "1e-308",
                                       "2147483647",
                                       "4294967295",
                                       "9223372036854775807",
                                       "18446744073709551615"};
  std::mt19937 random(seed);
  std::string text(text_of(data, size));
  const auto start =
      text.find_first_of("0123456789", text.find_first_of(":[,", random() % (size + 1)));
  if (start == std::string::npos || random() % 4 == 0) return LLVMFuzzerMutate(data, size, room);
  text.replace(start, text.find_first_not_of("0123456789.e+-", start) - start,
               extremes.at(random() % extremes.size()));
  text.resize(std::min(text.size(), room));
  std::ranges::copy(text, data);
  return text.size();
}

}  // namespace pcie_bandwidth
