#pragma once

#include <span>

#include "runtime/files.h"

namespace tissueformer {

/// While it lives, a `PendingFolder` of this thread refuses to replace any of these files.
class KeptFiles {
 public:
  explicit KeptFiles(std::span<const Path> files);
  KeptFiles(const KeptFiles&) = delete;
  KeptFiles& operator=(const KeptFiles&) = delete;
  ~KeptFiles();

 private:
  std::span<const Path> previous_;
};

}  // namespace tissueformer
