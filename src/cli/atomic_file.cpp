#include "cli/atomic_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <mntent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <random>
#include <system_error>
#include <tuple>

namespace pcie_bandwidth::cli {
namespace {

namespace fs = std::filesystem;

template <typename Status>
Status checked(Status status) {
  if (status < 0) throw std::system_error(errno, std::generic_category());
  return status;
}

class OpenFile {
 public:
  OpenFile(const fs::path& path, int flags)
      : descriptor_(checked(open(path.c_str(), flags | O_WRONLY | O_CLOEXEC | O_NOCTTY, 0666))) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  void write_all(std::string_view text) const {
    while (!text.empty()) {
      const ssize_t written = write(descriptor_, text.data(), text.size());
      if (written >= 0 || errno != EINTR) text.remove_prefix(checked(written));
    }
  }

 private:
  int descriptor_;
};

// Until its folder is on the disk, a freeze brings the old file back. Not every folder allows this.
void sync_folder_of(const fs::path& file) {
  const int folder = open((file.parent_path() / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

// A new file beside the target, under a name that neither `report` nor node_exporter reads.
class Draft {
 public:
  explicit Draft(fs::path target)
      : target_(std::move(target)),
        path_(target_.parent_path() /
              fmt::format(".pciebandwidth-{}-{:x}.tmp", getpid(), std::random_device()())),
        file_(path_, O_CREAT | O_EXCL) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { unlink(path_.c_str()); }

  void publish(std::string_view contents) const {
    struct stat old {};
    if (stat(target_.c_str(), &old) == 0) {
      // Only root can give a file away, and some file systems have no modes.
      std::ignore = fchown(file_.descriptor(), old.st_uid, old.st_gid);
      fchmod(file_.descriptor(), old.st_mode & ACCESSPERMS);
    }
    file_.write_all(contents);
    // A bad link can freeze the machine, and a rename may reach the disk before the data does.
    checked(fsync(file_.descriptor()));
    fs::rename(path_, target_);
    sync_folder_of(target_);
  }

 private:
  fs::path target_;
  fs::path path_;
  OpenFile file_;
};

// The file that a write replaces or creates. Asking the kernel first leaves it to refuse loops,
// and the links that others plant in folders such as /tmp.
fs::path target_of(fs::path path) {
  const fs::file_status status = fs::status(path);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    throw std::system_error(fs::is_directory(status) ? EISDIR : ENOTSUP, std::generic_category());
  }
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

// A file that is mounted by itself, as containers do it, cannot be replaced.
void refuse_mount_point(const fs::path& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> mounts(setmntent("/proc/self/mounts", "r"),
                                                     endmntent);
  if (!mounts || !fs::exists(path)) return;
  const fs::path file = fs::canonical(path);
  while (const mntent* mount = getmntent(mounts.get())) {
    if (file == mount->mnt_dir) throw std::system_error(EBUSY, std::generic_category());
  }
}

}  // namespace

bool is_stream(const fs::path& path) { return fs::is_fifo(path) || fs::is_character_file(path); }

void probe_file(const fs::path& path) {
  if (fs::exists(path)) checked(access(path.c_str(), W_OK));
  if (is_stream(path)) return;
  const fs::path target = target_of(path);
  refuse_mount_point(target);
  const Draft draft(target);
}

void write_file(const fs::path& path, std::string_view contents) {
  if (!is_stream(path)) return Draft(target_of(path)).publish(contents);
  // A pipe that nobody reads must fail, not wait for ever.
  const OpenFile stream(path, O_NONBLOCK);
  checked(fcntl(stream.descriptor(), F_SETFL, 0));
  stream.write_all(contents);
}

}  // namespace pcie_bandwidth::cli
