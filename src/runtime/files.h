#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <string>
#include <string_view>

namespace tissueformer {

using Path = std::filesystem::path;

/// A file that appears whole or not at all: write to `path()`, then `commit()`.
class PendingFile {
 public:
  /// Creates missing folders, and refuses a place that cannot be written.
  explicit PendingFile(Path destination);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  const Path& path() const { return temporary_; }
  const Path& destination() const { return destination_; }
  void commit();

 private:
  Path destination_;
  Path temporary_;
};

/// Files that appear together: write them in `path()`, then `commit()`. Other files in an existing
/// destination stay.
class PendingFolder {
 public:
  explicit PendingFolder(const Path& destination);
  PendingFolder(const PendingFolder&) = delete;
  PendingFolder& operator=(const PendingFolder&) = delete;
  ~PendingFolder();

  const Path& path() const { return temporary_; }
  void commit();

 private:
  Path destination_;
  Path temporary_;
};

/// Absolute, and without a trailing separator or dot.
Path folder_path(const Path& folder);

/// Creates a folder for outputs, with its parents.
void make_folder(const Path& folder);

/// Writes a whole file through a `PendingFile`.
void write_file(const Path& destination, const std::function<void(std::ostream&)>& write);
void write_file(const Path& destination, std::string_view content);

std::string read_file(const Path& path);
bool starts_with_bytes(const Path& path, std::string_view signature);

}  // namespace tissueformer
