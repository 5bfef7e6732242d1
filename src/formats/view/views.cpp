#include "formats/view/views.hpp"

#include "formats/view/pages.hpp"
#include "formats/view/writers.hpp"

namespace pcie_bandwidth::formats {
namespace {

view::Page page_of(const Document& document) {
  return std::visit([](const auto& content) { return view::page_of(content); }, document);
}

}  // namespace

std::string render_table(const Document& document, const Style& style) {
  return view::terminal_text(page_of(document), style);
}

std::string render_markdown(const Document& document) {
  return view::markdown_text(page_of(document));
}

std::string render_html(const Document& document) { return view::html_text(page_of(document)); }

}  // namespace pcie_bandwidth::formats
