#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "data/column.h"
#include "data/tissue.h"

namespace tissueformer::expression {

/// Tissues to learn from. The factors run over the rows of their dataset, and `labels` is missing
/// for every row outside the tissues, so that held-out labels are out of reach.
struct LabelledTissues {
  Names genes;
  GeneNameMap gene_aliases;
  std::vector<Tissue> tissues;
  Factor labels;
  std::optional<Factor> donors;
  /// Tissues of another platform that the model is meant for. Only their mean values are read.
  std::vector<Tissue> queries = {};

  int64_t class_count() const { return std::ssize(labels.levels); }
  int64_t labelled_count() const {
    return std::ranges::count_if(labels.codes, [](int32_t code) { return code >= 0; });
  }
  int32_t label(const Tissue& tissue, int64_t cell) const {
    return labels.codes[tissue.rows[cell]];
  }

  int32_t commonest_label() const;

  /// The cells of a tissue that have a label.
  std::vector<int32_t> labelled_cells(const Tissue& tissue) const;
  /// For each tissue, its share of a random `most` of all the labelled cells.
  std::vector<std::vector<int32_t>> sample_labelled(int64_t most, int64_t seed) const;

  /// For each tissue, the weight of one of its cells that makes all donors count about equally.
  /// Without donors, sections do. A donor of which half the cells have labels thus counts half.
  std::vector<double> cell_weights() const;

  /// These rows alone, with all the classes still listed.
  LabelledTissues select(const RowMask& rows) const;
};

/// Cells to be labelled.
struct Targets {
  const Tissue* tissue;
  std::vector<int32_t> cells;
};

}  // namespace tissueformer::expression
