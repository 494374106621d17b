#include "histology/model/reduced_rank.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/zeros.h>

namespace tissueformer::histology {

std::vector<ReducedRankRidge::Setting> ReducedRankRidge::candidates() {
  std::vector<Setting> settings;
  for (const double penalty : {50., 15., 5., 1.5, 0.5, 0.15, 0.05}) {
    for (const int64_t rank : {5, 20}) settings.push_back({penalty, rank});
  }
  return settings;
}

ReducedRankRidge::ReducedRankRidge(Examples examples)
    : feature_means_(mean_over_donors(examples, &TrainingExample::scored_features)),
      feature_scales_(pooled_deviation(examples, &TrainingExample::scored_features)) {
  const int64_t width = feature_means_.size(0);
  Tensor gram = at::zeros({width, width});
  Tensor products = at::zeros({width, examples.front().targets.size(1)});
  const std::vector<double> weights = donor_weights(examples);
  for (size_t i = 0; i < examples.size(); ++i) {
    const Tensor z = examples[i].scored_features();
    z.sub_(z.mean(0)).div_(feature_scales_);
    const Tensor y = examples[i].scored_targets();
    const double weight = weights[i] / static_cast<double>(z.size(0));
    gram.addmm_(z.t(), z, 1, weight);
    products.addmm_(z.t(), y - y.mean(0), 1, weight);
  }
  std::tie(variances_, axes_) = at::linalg_eigh(gram.to(at::kDouble));
  variances_ = variances_.clamp_min(0).unsqueeze(1);
  products_ = axes_.t().matmul(products.to(at::kDouble));
}

LinearMap ReducedRankRidge::fit(Setting setting) const {
  const double penalty = setting.penalty * static_cast<double>(axes_.size(0)) / 1000;
  Tensor slopes = products_ / (variances_ + penalty);
  if (setting.rank < slopes.size(1)) {
    const Tensor of_fitted = slopes.t().matmul(variances_ * slopes);
    const Tensor leading = std::get<1>(at::linalg_eigh(of_fitted)).slice(1, -setting.rank);
    slopes = slopes.matmul(leading).matmul(leading.t());
  }
  slopes = axes_.matmul(slopes).to(at::kFloat) / feature_scales_.unsqueeze(1);
  return {slopes, -feature_means_.matmul(slopes)};
}

}  // namespace tissueformer::histology
