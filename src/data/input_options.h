#pragma once

#include <cstdint>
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

/// How to make labels coarser.
struct OntologyOptions {
  std::string ontology;
  std::optional<int64_t> lift;
  Names lift_to;

  bool operator==(const OntologyOptions&) const = default;
};

/// What a command does with positions.
enum class Positions : uint8_t { kRequired, kOptional, kUnused };

/// How to read inputs.
struct InputOptions {
  std::string layer = "X";
  std::string value_scale = "auto";
  std::string coords = "spatial";
  std::string section;
  std::string donor;
  std::string sample;
  Names subset;
  Names exclude_genes;
  std::string gene_map;
  FileOptions files;
  /// Set by the command, not the user.
  Positions positions = Positions::kRequired;
};

}  // namespace tissueformer
