#include "cli/channel.hpp"

#include <sys/socket.h>

#include <array>
#include <cstring>

namespace pcie_bandwidth::cli {
namespace {

struct MessageHeader {
  MessageKind kind;
  std::uint32_t number;
  std::uint64_t length;
};

}  // namespace

std::pair<Channel, Channel> Channel::make_pair() {
  std::array ends{-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
  return {Channel(Descriptor(ends[0])), Channel(Descriptor(ends[1]))};
}

void Channel::send(MessageKind kind, std::string_view text, std::uint32_t number) const {
  const MessageHeader header{kind, number, text.size()};
  send_bytes(std::string(reinterpret_cast<const char*>(&header), sizeof header).append(text));
}

void Channel::acknowledge() const { send_bytes("."); }

void Channel::wait_for_acknowledgement() const {
  char byte = 0;
  while (recv(descriptor(), &byte, 1, 0) < 0 && errno == EINTR) {
  }
}

void Channel::send_bytes(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) bytes.remove_prefix(sent);
  }
}

std::optional<Message> Channel::receive() {
  std::array<char, 65536> piece;
  for (;;) {
    if (auto message = take_whole_message()) return message;
    const ssize_t length = recv(descriptor(), piece.data(), piece.size(), MSG_DONTWAIT);
    if (length <= 0) {
      if (length == 0 || errno != EAGAIN) socket_ = {};
      return std::nullopt;
    }
    received_.append(piece.data(), length);
  }
}

std::optional<Message> Channel::take_whole_message() {
  MessageHeader header{};
  if (received_.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, received_.data(), sizeof header);
  if (received_.size() - sizeof header < header.length) return std::nullopt;
  Message message{header.kind, header.number, received_.substr(sizeof header, header.length)};
  received_.erase(0, sizeof header + header.length);
  return message;
}

}  // namespace pcie_bandwidth::cli
