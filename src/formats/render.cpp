#include "formats/render.hpp"

#include "formats/machine_formats.hpp"
#include "formats/view/views.hpp"

namespace pcie_bandwidth::formats {
namespace {

// The legacy format has room for one run's transfer rates, and for nothing else.
bool fits_legacy(const Document& document) {
  const Run* run = std::get_if<Run>(&document);
  return run != nullptr && run->command != Command::topology && run->command != Command::latency;
}

}  // namespace

std::string render(const Document& document, Format format, const Style& style) {
  switch (format) {
    case Format::json:
      return render_json(document);
    case Format::csv:
      return render_csv(document);
    case Format::markdown:
      return render_markdown(document);
    case Format::html:
      return render_html(document);
    case Format::junit:
      return render_junit(document);
    case Format::prometheus:
      return render_prometheus(document);
    case Format::legacy:
      if (fits_legacy(document)) return render_legacy(std::get<Run>(document));
      break;
    case Format::table:
      break;
  }
  return render_table(document, style);
}

}  // namespace pcie_bandwidth::formats
