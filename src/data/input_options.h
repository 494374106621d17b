#pragma once

#include <optional>
#include <string>

#include "runtime/text.h"

namespace tissueformer {

// commands/options.cpp documents each field of these.

/// How to open files.
struct FileOptions {
  std::string rows = "auto";
  std::optional<double> bin_um;
  Names obs;
  Names regions;
  std::optional<double> um_per_px;
};

/// How to read inputs.
struct InputOptions {
  std::string layer = "X";
  std::string value_scale = "auto";
  std::string coords = "spatial";
  std::string section;
  std::string donor;
  Names subset;
  Names exclude_genes;
  std::string gene_map;
  FileOptions files;
};

}  // namespace tissueformer
