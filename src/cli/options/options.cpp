#include "cli/options/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "cli/options/arguments.hpp"
#include "cli/options/choices.hpp"
#include "cli/options/help.hpp"
#include "cli/options/suggestions.hpp"
#include "model/errors.hpp"
#include "model/version.hpp"

namespace pcie_bandwidth::cli {
namespace {

constexpr const char* format_variable = "PCIEBW_FORMAT";
constexpr std::string_view quoting_hint = "put quotes around a value that has spaces";

bool given(const Arguments& arguments, std::string_view name) {
  return std::ranges::any_of(arguments.values,
                             [&](const auto& use) { return long_name(*use.first) == name; });
}

// "-g/--gpus" or "--strict"
std::string label(const OptionSpec& option) {
  const std::string_view name = long_name(option);
  return name == option.names.front() ? std::string(name)
                                      : fmt::format("{}/{}", option.names.front(), name);
}

std::string suggestion_for(std::string_view word) {
  constexpr auto commands = names_of(Command{});
  std::vector<std::string_view> known(commands.begin(), commands.end());
  for (const OptionSpec& option : option_table()) {
    known.insert(known.end(), option.names.begin(), option.names.end());
  }
  return suggestion(word.substr(0, word.find('=')), known);
}

std::optional<Command> named_command(const Arguments& arguments) {
  if (arguments.words.empty()) return std::nullopt;
  return from_name<Command>(cleaned(arguments.words.front()));
}

std::optional<HelpText> asked_help(const Arguments& arguments) {
  if (given(arguments, "--help-all")) return HelpText{full_help()};
  if (given(arguments, "--help")) {
    const auto command = named_command(arguments);
    return HelpText{command ? command_help(*command) : overview_help()};
  }
  if (given(arguments, "--version")) {
    return HelpText{fmt::format("{} {}\n", program_name, program_version())};
  }
  return std::nullopt;
}

void refuse_unknown_names(const Arguments& arguments) {
  if (!arguments.unknown_options.empty()) {
    const std::string& option = arguments.unknown_options.front();
    throw BadRequest(fmt::format("unknown option {}{}; --help-all lists the options",
                                 in_quotes(option), suggestion_for(option)));
  }
  if (arguments.words.empty() || named_command(arguments)) return;
  const std::string& word = arguments.words.front();
  const std::string guess = suggestion_for(word);
  const bool may_be_part_of_value = guess.empty() && !arguments.values.empty();
  throw BadRequest(fmt::format("unknown command {}{}; choose {}{}{}", in_quotes(word), guess,
                               series(names_of(Command{}), "or"),
                               may_be_part_of_value ? ", or " : "",
                               may_be_part_of_value ? quoting_hint : ""));
}

std::vector<std::filesystem::path> inputs_of(Command command, const Arguments& arguments) {
  const auto operands = std::span(arguments.words).subspan(arguments.words.empty() ? 0 : 1);
  if (command == Command::report && operands.empty()) {
    throw BadRequest("report needs at least one saved run, or a folder of them");
  }
  if (command == Command::compare && operands.size() != 2) {
    throw BadRequest(
        fmt::format("compare needs two saved runs, OLD and NEW, but got {}", operands.size()));
  }
  if (command != Command::report && command != Command::compare && !operands.empty()) {
    throw BadRequest(fmt::format("{} takes only options, not {}; {}", name_of(command),
                                 in_quotes(operands.front()), quoting_hint));
  }
  return {operands.begin(), operands.end()};
}

// Names the source of the value in a refusal.
template <typename Read>
void reading(std::string_view source, Read read) {
  try {
    read();
  } catch (const BadRequest& refusal) {
    throw BadRequest(fmt::format("bad {}: {}", source, refusal.what()));
  }
}

void apply_option(const OptionSpec& option, const std::vector<std::string>& values,
                  Options& options) {
  const Command command = options.request.command;
  if (!takes(command, option)) {
    throw BadRequest(fmt::format("{} does not take {}, which is for {}",
                                 command == Command::measure ? "the main run" : name_of(command),
                                 label(option), takers(option)));
  }
  reading(label(option), [&] {
    if (option.kind == ValueKind::list) {
      option.apply(options, fmt::format("{}", fmt::join(values, ";")));
      return;
    }
    for (const std::string& value : values) option.apply(options, value);
  });
}

void apply_environment(Options& options) {
  const char* format = std::getenv(format_variable);
  if (format == nullptr || cleaned(format).empty()) return;
  reading(format_variable, [&] { options.format = parse_name<formats::Format>(format); });
}

void refuse_conflicting_sizes(const Request& request) {
  if (request.size_count && request.max_size) {
    throw BadRequest("-s and --max-size both set the last size; give one of them");
  }
  if (request.min_size && request.max_size && *request.min_size > *request.max_size) {
    throw BadRequest(fmt::format("--min-size ({}) must not be above --max-size ({})",
                                 to_string(*request.min_size), to_string(*request.max_size)));
  }
}

}  // namespace

std::variant<Options, HelpText> parse_options(std::span<const std::string> arguments) {
  const Arguments split = split_arguments(arguments);
  if (auto help = asked_help(split)) return std::move(*help);
  refuse_unknown_names(split);

  Options options;
  options.request.command = named_command(split).value_or(Command::measure);
  options.inputs = inputs_of(options.request.command, split);
  for (const auto& [option, values] : split.values) apply_option(*option, values, options);
  if (!given(split, "--format")) apply_environment(options);
  refuse_conflicting_sizes(options.request);
  return options;
}

}  // namespace pcie_bandwidth::cli
