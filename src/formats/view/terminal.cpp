#include <algorithm>
#include <utility>

#include "formats/outside_text.hpp"
#include "formats/view/labels.hpp"
#include "formats/view/layout.hpp"
#include "formats/view/writers.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

// Longer lines of prose are hard to read, however wide the terminal.
constexpr std::size_t widest_prose = 100;
constexpr std::size_t narrowest_text = 10;

class Terminal {
 public:
  explicit Terminal(const Style& style) : style_(style) {}

  std::string text() && { return std::move(text_); }

  void write(const Blocks& blocks) {
    for (const Block& block : blocks) std::visit([&](const auto& part) { draw(part); }, block);
  }

  void draw(const Heading& heading) {
    begin_block();
    flow({}, heading.text, Tone::strong);
  }

 private:
  void draw(const Paragraph& paragraph) {
    begin_block();
    flow({}, paragraph.text, paragraph.tone);
  }

  void draw(const Bullets& bullets) {
    begin_block();
    for (const std::string& item : bullets.items) flow({"- ", "  "}, item);
  }

  void draw(const Facts& facts) {
    begin_block();
    std::size_t widest = 0;
    for (const Fact& fact : facts.items) widest = std::max(widest, width_of(fact.label));
    const std::string indent(widest + 2, ' ');
    for (const Fact& fact : facts.items) {
      flow({fact.label + ':' + indent.substr(width_of(fact.label) + 1), indent}, fact.value);
    }
  }

  void draw(const Table& table) {
    begin_block();
    for (const std::string& line : table_lines(table, style_)) put(line);
  }

  void draw(const Tree& tree) {
    begin_block();
    const auto margins = margins_of(tree);
    for (std::size_t position = 0; position < margins.size(); ++position) {
      flow(margins[position], tree.branches[position].text, tree.branches[position].tone);
    }
  }

  void draw(const Listing& listing) {
    if (listing.lines.empty()) return;
    begin_block();
    for (const std::string& line : listing.lines) put("  " + printable(line));
  }

  void draw(const Figures& figures) { draw(figures.as_text); }

  void draw(const Folds& folds) { draw(folds.as_table); }

  void draw(const Notice& notice) {
    begin_block();
    const std::string indent(width_of(notice.label) + 2, ' ');
    flow({painted(notice.label, notice.tone, style_) + "  ", indent}, notice.tested, Tone::strong);
    if (!notice.message.empty()) flow({indent, indent}, notice.message);
    if (!notice.action.empty()) flow({indent + "Next: ", indent + "      "}, notice.action);
  }

  void begin_block() {
    if (!text_.empty()) put("");
  }

  // `margin.rest` is the measure, because `margin.first` may hold colour codes.
  void flow(const Margin& margin, std::string_view text, Tone tone = Tone::plain) {
    const std::size_t indent = width_of(margin.rest);
    const std::size_t columns = std::min<std::size_t>(style_.columns, widest_prose);
    const std::size_t room = std::max(columns, indent + narrowest_text) - indent;
    const std::string* lead = &margin.first;
    for (const std::string& line : wrapped(printable(text), room)) {
      put(*lead + painted(line, tone, style_));
      lead = &margin.rest;
    }
  }

  void put(std::string_view line) {
    text_ += line;
    text_ += '\n';
  }

  Style style_;
  std::string text_;
};

}  // namespace

std::string terminal_text(const Page& page, const Style& style) {
  Terminal terminal(style);
  terminal.draw(Heading{joined({page.title, page.date}, ", ")});
  Blocks hint;
  add(hint, Paragraph{page.hint, Tone::quiet});
  for (const Blocks* part :
       {&page.notes, &page.body, &page.findings, &std::as_const(hint), &page.conclusion}) {
    terminal.write(*part);
  }
  return std::move(terminal).text();
}

}  // namespace pcie_bandwidth::formats::view
