#pragma once

#include <cstdint>
#include <vector>

#include "data/float_matrix.h"
#include "expression/gene_statistics.h"
#include "regions/model/model_config.h"

namespace tissueformer::expression {
class Pooler;
}

namespace tissueformer::regions {

/// A sample of the neighbourhoods that a model was trained on.
struct OodReference {
  /// 1 for each of the model's genes that describes them, else 0.
  std::vector<float> selected;
  /// Their mean z-scores, with their sections' batch effects removed.
  FloatMatrix points;
  /// The section of each or, if there was only one, its spatial block.
  std::vector<float> parts;
  /// The batch offset of each training section, over the same genes. It may have no rows.
  FloatMatrix offsets = {};
  /// For a centred model, the largest `mean_shift` of a training section, had it been held out.
  double largest_shift = 0;
  /// The model's number of classes, which sets that of the spatial components.
  int64_t classes = 0;

  /// There were too few neighbourhoods, so nothing can be scored.
  bool empty() const { return points.rows() == 0; }
};

OodReference sample_ood_reference(const expression::LabelledTissues& data,
                                  const expression::GeneStatistics& statistics,
                                  const ModelConfig& config);

/// The root mean square, over all the model's genes, of a section's mean z-score.
double mean_shift(expression::GeneStatistics statistics, const Tissue& tissue);

/// The pools that make a tissue's neighbourhoods, for a model of this group size.
expression::Pooler ood_pooler(const Tissue& tissue, int64_t group_size);

}  // namespace tissueformer::regions
