#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "formats/junit/suite.hpp"
#include "formats/machine_formats.hpp"
#include "formats/timestamp.hpp"
#include "formats/xml_text.hpp"

namespace pcie_bandwidth::formats {
namespace {

using junit::Status;
using junit::Suite;
using junit::TestCase;

std::string counts(std::span<const Suite> suites) {
  std::size_t tests = 0;
  std::ptrdiff_t failures = 0;
  std::ptrdiff_t skipped = 0;
  for (const Suite& suite : suites) {
    tests += suite.cases.size();
    failures += std::ranges::count(suite.cases, Status::failed, &TestCase::status);
    skipped += std::ranges::count(suite.cases, Status::skipped, &TestCase::status);
  }
  return fmt::format(R"(tests="{}" failures="{}" errors="0" skipped="{}")", tests, failures,
                     skipped);
}

std::string lines_text(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += xml_text(line) + '\n';
  return text;
}

std::string output(std::string_view indent, const std::vector<std::string>& lines) {
  if (lines.empty()) return {};
  return fmt::format("{}<system-out>{}</system-out>\n", indent, lines_text(lines));
}

std::string case_element(const Suite& suite, const TestCase& test) {
  std::string xml = fmt::format("    <testcase classname=\"{}.{}\" name=\"{}\">\n",
                                xml_text(suite.host), name_of(suite.command), xml_text(test.name));
  if (test.status == Status::failed) {
    xml += fmt::format("      <failure message=\"{}\">{}</failure>\n", xml_text(test.message),
                       lines_text(test.lines));
  } else {
    if (test.status == Status::skipped) {
      xml += fmt::format("      <skipped message=\"{}\"/>\n", xml_text(test.message));
    }
    xml += output("      ", test.lines);
  }
  return xml + "    </testcase>\n";
}

std::string suite_element(const Suite& suite) {
  std::string xml = fmt::format(
      "  <testsuite name=\"PCIeBandwidth {0} on {1}\" hostname=\"{1}\" timestamp=\"{2}\" {3}>\n",
      name_of(suite.command), xml_text(suite.host), utc_text(suite.time), counts({&suite, 1}));
  for (const TestCase& test : suite.cases) xml += case_element(suite, test);
  return xml + output("    ", suite.notes) + "  </testsuite>\n";
}

}  // namespace

std::string render_junit(const Document& document) {
  const auto suites =
      std::visit([](const auto& shape) { return junit::suites_of(shape); }, document);
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
  xml += fmt::format("<testsuites name=\"PCIeBandwidth\" {}>\n", counts(suites));
  for (const Suite& suite : suites) xml += suite_element(suite);
  xml += "</testsuites>\n";
  return xml;
}

}  // namespace pcie_bandwidth::formats
