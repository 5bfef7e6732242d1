#include "formats/format.hpp"
#include <algorithm>
#include <array>
#include <stdexcept>
#include "formats/document.hpp"
#include "formats/json.hpp"
#include "formats/machine_writers.hpp"
#include "formats/view/writers.hpp"

namespace pcie_bandwidth::formats {

namespace {

std::string write_table(const Document& document, const Style& style) {
  return view::terminal_text(document.page(), style);
}

std::string write_markdown(const Document& document, const Style& /*style*/) {
  return view::markdown_text(document.page());
}

std::string write_html(const Document& document, const Style& /*style*/) {
  return view::html_text(document.page());
}

std::string write_json(const Document& document, const Style& /*style*/) {
  return json::write([&](Fields& field) { document.fields(field); });
}

}  // namespace

std::span<const Format> format_table() {
  static constexpr std::array table{
      Format{"table", "", write_table},
      Format{"json", ".json", write_json},
      Format{"csv", ".csv", write_csv},
      Format{.name = "legacy", .write = write_legacy, .omits_warnings = true},
      Format{"markdown", ".md", write_markdown},
      Format{"html", ".html", write_html},
      Format{"junit", ".xml", write_junit},
      Format{"prometheus", ".prom", write_prometheus},
  };
  return table;
}

const Format& format_named(std::string_view name) {
  const auto table = format_table();
  const auto found = std::ranges::find(table, name, &Format::name);
  if (found == table.end()) throw std::out_of_range("there is no format " + std::string(name));
  return *found;
}

std::string render(const Document& document, std::string_view format, const Style& style) {
  return format_named(format).write(document, style);
}

}  // namespace pcie_bandwidth::formats
