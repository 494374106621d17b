#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cells/labelled.h"
#include "data/sparse_rows.h"
#include "data/tissue.h"

namespace tissueformer {

/// What training learned of each gene, to put any cell on the training cells' scale.
struct GeneStatistics {
  /// The values led back to counts, so cells are normalised by their totals and logged.
  bool from_counts = true;
  /// Each gene's mean share of a cell's total. It corrects the totals of cells that lack genes.
  std::vector<float> share;
  /// The median share among cells that express it. Ranks are relative to this.
  std::vector<float> median;
  /// The mean and standard deviation of the normalised values.
  std::vector<float> mean;
  std::vector<float> deviation;
  /// 1 for a gene that value tokens include, else 0.
  std::vector<float> selected;
  /// See platform.h. All 1 unless the model was trained for a query.
  std::vector<float> query_gain;

  int64_t size() const { return std::ssize(mean); }
};

GeneStatistics measure_genes(const LabelledTissues& data);

/// Refuses a tissue whose values cannot be brought to the scale of the statistics.
void check_scale(const GeneStatistics& statistics, const Tissue& tissue);

/// Each cell's selected genes with their normalised values, in standard deviations above zero and
/// clipped. They stay sparse because the mean is not subtracted; `token_means` gives it.
SparseRows value_tokens(const GeneStatistics& statistics, const Tissue& tissue,
                        std::span<const int32_t> cells);
std::vector<float> token_means(const GeneStatistics& statistics);

/// The token that starts each cell. Gene g is the token g + 1.
inline constexpr int32_t kClassToken = 0;

/// Each cell's expressed genes from the highest to the lowest relative to their medians, ties going
/// to the lower token. A token's value is its position.
SparseRows rank_tokens(const GeneStatistics& statistics, const Tissue& tissue,
                       std::span<const int32_t> cells, int64_t most_tokens);

/// 0, 1, ..., count - 1, after `first`.
std::vector<int32_t> cell_range(int64_t count, int64_t first = 0);

}  // namespace tissueformer
