#pragma once

#include <vector>

#include "histology/model/slide_model.h"
#include "histology/model/target_priors.h"
#include "histology/model/targets.h"

namespace tissueformer::histology {

/// Scores a run's spots as the options ask, for a model of H&E to learn or be tested on.
class TargetMaker {
 public:
  /// The priors must be complete. Refuses if there is nothing to predict, or if the inputs' scores
  /// would not mean the same.
  TargetMaker(TargetOptions options, TargetPriors priors, pathways::SpotInput& input, int64_t seed);

  /// All that is fitted, such as the gene universe and the choice of genes, sees only the flagged
  /// inputs. The others' scores get their reliability or, if there are no others, their own do.
  PathwayTargets fitted_on(const std::vector<bool>& inputs) const;
  /// Over a model's universe, and as its columns. Refuses targets other than its own.
  PathwayTargets like(const SlideModel& model) const;

 private:
  PathwayTargets make(const std::vector<bool>& fitted, const SlideModel* model) const;
  void add_sets(const std::vector<bool>& fitted, const SlideModel* model,
                PathwayTargets& targets) const;
  void add_pairs(PathwayTargets& targets) const;
  void add_cell_types(const pathways::TypeProfiles& profiles, PathwayTargets& targets) const;
  void add_genes(const SlideModel* model, PathwayTargets& targets) const;

  TargetOptions options_;
  TargetPriors priors_;
  pathways::SpotInput& input_;
  int64_t seed_;
};

}  // namespace tissueformer::histology
