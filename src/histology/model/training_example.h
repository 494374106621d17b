#pragma once

#include <functional>
#include <span>

#include "histology/model/targets.h"
#include "histology/slides/slide.h"
#include "nn/tensors.h"

namespace tissueformer::histology {

/// A training slide with its targets, as tensors on the CPU.
struct TrainingExample {
  TrainingExample(const TrainingSlide& from, const PathwayTargets& all);

  Tensor features() const { return nn::matrix_to_tensor(slide->features); }
  /// From a row for each patch, those of the scored ones.
  Tensor of_scored(const Tensor& rows) const { return rows.index_select(0, scored); }
  Tensor scored_features() const { return of_scored(features()); }
  Tensor scored_targets() const { return of_scored(targets); }

  /// The same slide, of which only these flagged patches stay scored.
  TrainingExample restricted_to(const Tensor& flags) const;

  const Slide* slide;
  int32_t donor;
  /// A row for each patch.
  Tensor targets;
  Tensor log_depths;
  /// For each target; NaN where it is not known.
  Eigen::ArrayXd reliability;
  /// The patches whose spots have all the targets, as flags and as numbers.
  Tensor is_scored;
  Tensor scored;
};

using Examples = std::span<const TrainingExample>;
using RowsOfExample = std::function<Tensor(const TrainingExample&)>;

/// For each example, a weight that makes donors count equally. They sum to 1.
std::vector<double> donor_weights(Examples examples);
int64_t donor_count(Examples examples);
/// Each column's mean within slides, averaged with those weights.
Tensor mean_over_donors(Examples examples, const RowsOfExample& rows);

/// The rows of all examples, one after another.
Tensor stacked(Examples examples, const RowsOfExample& rows);

/// Each column's pooled standard deviation within slides: the root mean square of the rows about
/// their own slide's mean. None is below 0.001 of the columns' mean.
Tensor pooled_deviation(Examples examples, const RowsOfExample& rows);

}  // namespace tissueformer::histology
