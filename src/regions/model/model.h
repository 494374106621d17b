#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "data/float_matrix.h"
#include "expression/tokens.h"
#include "regions/model/completion.h"
#include "regions/model/model_config.h"
#include "regions/model/ood_reference.h"

namespace tissueformer::regions {

struct Weights;

/// All that is needed to label new tissue.
struct Model {
  ModelConfig config;
  Names genes;
  GeneNameMap gene_aliases;
  /// Only the levels are set.
  Factor classes;
  expression::GeneStatistics statistics;
  /// Classes x genes: the mean value tokens, for batch correction. Empty with rank tokens.
  FloatMatrix profiles;
  /// If not empty, ranks are relative to these, which came with a pretrained encoder.
  std::vector<double> dictionary_medians;
  /// Divides the logits.
  double temperature = 1;
  OodReference ood_reference = {};
  std::vector<KnownLabel> known_labels = {};
  Completion completion = Completion::kKriging;
  /// Defined in weights.h, so that users of a model need not include LibTorch.
  std::shared_ptr<Weights> weights;

  int64_t class_count() const { return std::ssize(classes.levels); }

  /// These cells as the network reads them. Of rank tokens, 0 opens a cell, gene g is g + 1, and
  /// the one after the last gene closes the cell.
  SparseRows tokenize(const Tissue& tissue, std::span<const int32_t> cells) const;
};

}  // namespace tissueformer::regions
