#pragma once

#include <filesystem>

namespace tissueformer {

/// The CPUs' worth of time that a container or scheduler allows this process; infinite for no
/// limit. `root` is that of the file system.
double cpu_quota(const std::filesystem::path& root = "/");

}  // namespace tissueformer
