#include "formats/text_editor.hpp"

namespace pcie_bandwidth::formats {
namespace {

// It does not fill, since that would empty every list first.
class TextEditor final : public Fields {
 public:
  explicit TextEditor(const TextEdit& edit) : Fields(false), edit_(edit) {}

 private:
  bool enter(const char* name, Use use) override {
    field_ = name;
    return use != Use::derived && use != Use::constant;
  }
  std::string text(const std::string& value) override {
    std::string edited = edit_(field_, value);
    if (edited != value) const_cast<std::string&>(value) = edited;
    return edited;
  }

  void enter_item(std::size_t /*position*/) override {}
  void leave() override {}
  void open_struct(const std::type_info& /*type*/, bool /*flattened*/) override {}
  void close_struct(bool /*flattened*/) override {}
  void close_list() override {}
  std::size_t open_list(std::size_t length) override { return length; }
  bool is_known(bool known) override { return known; }
  bool truth(bool value) override { return value; }
  std::uint64_t whole(std::uint64_t value, std::uint64_t /*highest*/) override { return value; }
  double real(double value, bool /*may_be_negative*/) override { return value; }
  std::size_t choice(std::size_t position, std::span<const std::string_view> /*names*/,
                     const std::type_info& /*type*/) override {
    return position;
  }
  PciAddress address(PciAddress value) override { return value; }
  std::chrono::sys_seconds time(std::chrono::sys_seconds value) override { return value; }

  const TextEdit& edit_;
  std::string_view field_;
};

}  // namespace

void edit_texts(const std::function<void(Fields&)>& walk, const TextEdit& edit) {
  TextEditor editor(edit);
  walk(editor);
}

}  // namespace pcie_bandwidth::formats
