#pragma once

#include <span>
#include <vector>

#include "data/float_matrix.h"
#include "data/matrix.h"
#include "pathways/spots/spot_table.h"

namespace tissueformer::histology {

// The keys of the tables that get a linear head, and no tokens.
inline constexpr const char* kProportionsKey = "proportions";
inline constexpr const char* kGenesKey = "genes";

/// What a model of H&E is to predict. The tables' columns lie side by side, and those that get a
/// token come first.
struct PathwayTargets {
  static constexpr int kSketchWidth = 64;

  /// Each one's record has its "hash", and "not_negative" if no value can be below zero.
  std::vector<pathways::SpotTable> tables;
  /// A row for each spot of the run; NaN where it failed QC.
  FloatMatrix values = {};
  /// For each spot, the logarithm of its total count.
  Eigen::VectorXf log_depths = {};
  /// For each token, a random projection of its genes' weights.
  FloatMatrix sketches = {};
  /// For each column, its weight in the loss.
  Eigen::VectorXf weights = {};
  /// The gene universe, for the model to keep; null without sets.
  Json universe = {};
  /// Sections x columns: the split-half reliability, for held-out sections or, without any, for
  /// all. NaN where it is not known.
  Eigen::ArrayXXd reliability = {};

  /// What tells them from other targets, by table. Checkpoints store this.
  Json identity() const;
  /// The values, depths and reliability as the columns of other tables; NaN where there is no such
  /// column.
  PathwayTargets as_columns_of(const std::vector<pathways::SpotTable>& wanted) const;
};

/// The names of all columns, with their tables' keys if there are several.
Names target_names(std::span<const pathways::SpotTable> tables);

/// For each column of `wanted`, the place in `held` of that with the same table and name, or -1.
Rows matching_columns(std::span<const pathways::SpotTable> wanted,
                      std::span<const pathways::SpotTable> held);

}  // namespace tissueformer::histology
