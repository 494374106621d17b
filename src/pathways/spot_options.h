#pragma once

#include <cstdint>
#include <optional>

namespace tissueformer {

/// commands/options.cpp documents each field.
struct QcOptions {
  bool qc = true;
  std::optional<int64_t> min_counts;
  std::optional<int64_t> min_genes;
  std::optional<double> max_mito;
};

}  // namespace tissueformer
