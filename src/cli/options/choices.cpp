#include "cli/options/choices.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/options/lists.hpp"
#include "cli/options/suggestions.hpp"
#include "model/errors.hpp"
#include "model/text.hpp"

namespace pcie_bandwidth::cli {
namespace {

template <typename Value>
struct Meaning {
  std::string_view name;
  std::vector<Value> values;
};

template <typename Value>
std::vector<Value> parse_each(std::string_view text, const std::vector<Meaning<Value>>& meanings) {
  std::vector<std::string_view> names(meanings.size());
  std::ranges::transform(meanings, names.begin(), &Meaning<Value>::name);
  std::vector<Value> values;
  for (const std::string& entry : split_list(text)) {
    for (const Value value : meanings[parse_choice(entry, names)].values) {
      if (std::ranges::count(values, value) == 0) values.push_back(value);
    }
  }
  return values;
}

template <NamedEnum Enum>
Meaning<Enum> itself(Enum value) {
  return {name_of(value), {value}};
}

}  // namespace

std::size_t parse_choice(std::string_view text, std::span<const std::string_view> names) {
  std::string name = cleaned(text);
  std::ranges::replace(name, '_', '-');
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  throw BadRequest(fmt::format("{} is not one of {}{}", in_quotes(text), series(names, "or"),
                               suggestion(name, names)));
}

std::vector<Flow> parse_flows(std::string_view text, Command command) {
  std::vector meanings{itself(Flow::h2d), itself(Flow::d2h)};
  if (command == Command::measure || command == Command::soak) {
    meanings.push_back(itself(Flow::bidir));
  }
  meanings.push_back({"all", {Flow::h2d, Flow::d2h}});
  if (command == Command::measure) meanings.back().values.push_back(Flow::bidir);
  std::vector<Flow> flows = parse_each(text, meanings);
  const bool at_once = std::ranges::count(flows, Flow::bidir) == 1;
  if (command == Command::soak && flows.size() != (at_once ? 1U : 2U)) {
    throw BadRequest(
        "data must come back to be checked, so soak takes either h2d,d2h (in turns) or bidir (at "
        "once)");
  }
  return flows;
}

std::vector<Memory> parse_memories(std::string_view text) {
  return parse_each<Memory>(text, {{"1", {Memory::pinned}},
                                   {"0", {Memory::pageable}},
                                   {"both", {Memory::pinned, Memory::pageable}},
                                   {"yes", {Memory::pinned}},
                                   {"no", {Memory::pageable}},
                                   {"true", {Memory::pinned}},
                                   {"false", {Memory::pageable}}});
}

std::vector<Engine> parse_engines(std::string_view text) {
  return parse_each<Engine>(text, {itself(Engine::dma), itself(Engine::kernel)});
}

std::vector<FindingCode> parse_finding_codes(std::string_view text) {
  std::vector<Meaning<FindingCode>> meanings;
  for (const std::string_view name : names_of(FindingCode{})) {
    meanings.push_back(itself(*from_name<FindingCode>(name)));
  }
  return parse_each(text, meanings);
}

std::optional<Api> parse_api(std::string_view text) {
  parse_choice(text, name_list("auto", "opencl", "cuda"));
  return from_name<Api>(cleaned(text));
}

Output parse_output(std::string_view text) {
  using enum formats::Format;
  static constexpr auto extensions = name_list(".json", ".csv", ".md", ".html", ".xml", ".prom");
  static constexpr std::array formats{json, csv, markdown, html, junit, prometheus};
  const std::filesystem::path path(text);
  const auto* found = std::ranges::find(extensions, lower_case(path.extension().native()));
  if (found == extensions.end()) {
    throw BadRequest(fmt::format("the extension of {} must name a format: {}", in_quotes(text),
                                 series(extensions, "or")));
  }
  return {path, formats.at(static_cast<std::size_t>(found - extensions.begin()))};
}

}  // namespace pcie_bandwidth::cli
