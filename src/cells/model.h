#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "cells/presets.h"
#include "cells/section_shift.h"
#include "cells/tokenizer.h"

namespace tissueformer {

struct Weights;

/// All that is needed to label new tissue.
struct Model {
  ModelConfig config;
  Names genes;
  GeneNameMap gene_aliases;
  /// Only the levels are set.
  Factor classes;
  GeneStatistics statistics;
  /// For value tokens.
  ClassProfiles profiles;
  /// Defined in weights.h, so that users of a model need not include LibTorch.
  std::shared_ptr<Weights> weights;

  SparseRows tokenize(const Tissue& tissue, std::span<const int32_t> cells) const {
    return config.uses_ranks() ? rank_tokens(statistics, tissue, cells, config.most_tokens)
                               : value_tokens(statistics, tissue, cells);
  }
};

}  // namespace tissueformer
