#include "runtime/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <random>
#include <sstream>
#include <system_error>
#include <utility>
#include <vector>

#include "runtime/error.h"
#include "runtime/kept_files.h"

namespace tissueformer {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_write(const Path& path) {
  refuse("{}: cannot write: {}. Check the folder's permissions and free space.", path.string(),
         std::generic_category().message(errno));
}

Path hidden_sibling(const Path& path) {
  return path.parent_path() /
         std::format(".{}.{:08x}.partial", path.filename().string(), std::random_device()());
}

thread_local std::span<const Path> kept_files;

void refuse_if_kept(const Path& target) {
  std::error_code absent;
  for (const Path& file : kept_files) {
    if (fs::equivalent(target, file, absent)) {
      refuse("{}: the output would overwrite the input {}. Choose another folder.", target.string(),
             file.string());
    }
  }
}

}  // namespace

KeptFiles::KeptFiles(std::span<const Path> files) : previous_(std::exchange(kept_files, files)) {}

KeptFiles::~KeptFiles() {
  kept_files = previous_;
}

PendingFile::PendingFile(Path destination) : destination_(std::move(destination)) {
  if (fs::exists(destination_) && !fs::is_regular_file(destination_)) {
    refuse("{}: is not a plain file. Give a file name as the output.", destination_.string());
  }
  if (destination_.has_parent_path()) make_folder(destination_.parent_path());
  temporary_ = hidden_sibling(destination_);
  if (!std::ofstream(temporary_)) refuse_write(destination_);
}

PendingFile::~PendingFile() {
  std::error_code ignored;
  fs::remove(temporary_, ignored);
}

void PendingFile::commit() {
  // Without the sync, a power cut could leave the new name on an empty file.
  const int descriptor = ::open(temporary_.c_str(), O_RDONLY | O_CLOEXEC);
  const bool synced = descriptor >= 0 && ::fsync(descriptor) == 0;
  if (descriptor >= 0) ::close(descriptor);
  if (!synced || std::rename(temporary_.c_str(), destination_.c_str()) != 0) {
    refuse_write(destination_);
  }
}

PendingFolder::PendingFolder(const Path& destination) : destination_(folder_path(destination)) {
  if (fs::exists(destination_) && !fs::is_directory(destination_)) {
    refuse("{}: is a file. Give a folder name as the output.", destination.string());
  }
  // An existing folder may be a mount point, and nothing can be renamed into one from outside.
  temporary_ = hidden_sibling(fs::exists(destination_) ? destination_ / "files" : destination_);
  make_folder(temporary_);
}

PendingFolder::~PendingFolder() {
  std::error_code ignored;
  fs::remove_all(temporary_, ignored);
}

void PendingFolder::commit() {
  if (!fs::exists(destination_)) {
    if (std::rename(temporary_.c_str(), destination_.c_str()) != 0) refuse_write(destination_);
    return;
  }
  const std::vector<Path> files(fs::directory_iterator(temporary_), {});
  for (const Path& file : files) refuse_if_kept(destination_ / file.filename());
  for (const Path& file : files) {
    const Path target = destination_ / file.filename();
    if (std::rename(file.c_str(), target.c_str()) != 0) refuse_write(target);
  }
}

Path folder_path(const Path& folder) {
  return (fs::absolute(folder) / "").lexically_normal().parent_path();
}

void make_folder(const Path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    refuse("{}: cannot create this folder: {}. Choose another output.", folder.string(),
           error.message());
  }
}

void write_file(const Path& destination, const std::function<void(std::ostream&)>& write) {
  PendingFile file(destination);
  std::ofstream stream(file.path(), std::ios::binary);
  write(stream);
  stream.close();
  if (!stream) refuse_write(destination);
  file.commit();
}

void write_file(const Path& destination, std::string_view content) {
  write_file(destination, [&](std::ostream& stream) { stream << content; });
}

std::string read_file(const Path& path) {
  const std::ifstream stream(path, std::ios::binary);
  if (!stream) {
    refuse("{}: cannot read: {}. Check the path.", path.string(),
           std::generic_category().message(errno));
  }
  std::ostringstream content;
  content << stream.rdbuf();
  return std::move(content).str();
}

bool starts_with_bytes(const Path& path, std::string_view signature) {
  std::string start(signature.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == signature;
}

}  // namespace tissueformer
