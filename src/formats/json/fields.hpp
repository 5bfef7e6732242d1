#pragma once

#include <concepts>
#include <type_traits>

// Each struct's JSON form is given once, by a function `describe(field, value)` that serves both
// reading and writing. It calls:
//
//   field("name", member)           a member that keeps its default if a file lacks it, as every
//                                   member added after version 1 must
//   field.required("name", member)  a member without which a file is refused
//   field.derived("name", value)    written for other programs, and never read
//   field.flattened(member)         a struct whose fields stand among its owner's
namespace pcie_bandwidth::formats::json {

inline constexpr unsigned schema_version = 1;

template <typename Value, typename Plain>
concept MaybeConst = std::same_as<std::remove_const_t<Value>, Plain>;

}  // namespace pcie_bandwidth::formats::json
