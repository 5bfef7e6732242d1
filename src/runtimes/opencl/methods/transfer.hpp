#pragma once

#include "runtimes/opencl/batch_wait.hpp"
#include "runtimes/opencl/methods/methods.hpp"

namespace pcie_bandwidth::opencl {

// A stream that moves the same bytes one way, again and again. This class puts a pattern at the
// source and looks for it at the destination; a subclass does the moving.
class Transfer : public Stream {
 public:
  Transfer(const StreamSetup& setup, Purpose purpose);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() override { queue_.drain(); }

  void poison_destination() override;
  Checked verify() override;
  HostFacts host_facts() const override { return facts_; }

 protected:
  // Where the next copy begins, on both sides. A subclass that never asks stays at 0.
  Bytes next_offset();
  Moved moved(unsigned copies) const {
    return Moved::one_way(spec_.direction, spec_.size * copies);
  }

  StreamResources& lane_;
  StreamSpec spec_;
  const HostWork& work_;
  HostBuffer& host_;
  Queue queue_;
  cl::Buffer device_;
  BatchWait wait_{spec_.shares_core};

 private:
  std::optional<Corruption> check_device();
  std::optional<Direction> blame(Bytes offset);

  Pattern pattern_;
  HostFacts facts_;
  Bytes next_offset_;
  Bytes reached_ = spec_.size;  // how far the copies have come since the spoiling
};

}  // namespace pcie_bandwidth::opencl
