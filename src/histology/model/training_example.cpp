#include "histology/model/training_example.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>

#include <map>
#include <set>

#include "pathways/spots/spot_table.h"

namespace tissueformer::histology {

TrainingExample::TrainingExample(const TrainingSlide& from, const PathwayTargets& all)
    : slide(from.slide),
      donor(from.donor),
      targets(nn::matrix_to_tensor(pathways::take_rows(all.values, from.rows))),
      log_depths(nn::matrix_to_tensor(FloatMatrix(all.log_depths(from.rows)))),
      reliability(all.reliability.row(from.input).transpose()),
      is_scored(targets.isfinite().all(1)),
      scored(is_scored.nonzero().flatten()) {}

TrainingExample TrainingExample::restricted_to(const Tensor& flags) const {
  TrainingExample part = *this;
  part.is_scored = is_scored.logical_and(flags);
  part.scored = part.is_scored.nonzero().flatten();
  return part;
}

std::vector<double> donor_weights(Examples examples) {
  std::map<int32_t, double> slides;
  for (const TrainingExample& example : examples) ++slides[example.donor];
  std::vector<double> weights;
  for (const TrainingExample& example : examples)
    weights.push_back(1 / (slides[example.donor] * static_cast<double>(slides.size())));
  return weights;
}

int64_t donor_count(Examples examples) {
  std::set<int32_t> donors;
  for (const TrainingExample& example : examples) donors.insert(example.donor);
  return std::ssize(donors);
}

Tensor mean_over_donors(Examples examples, const RowsOfExample& rows) {
  const Tensor means =
      stacked(examples, [&](const TrainingExample& each) { return rows(each).mean(0, true); });
  return nn::to_tensor(donor_weights(examples)).to(at::kFloat).matmul(means);
}

Tensor stacked(Examples examples, const RowsOfExample& rows) {
  std::vector<Tensor> parts;
  for (const TrainingExample& example : examples) parts.push_back(rows(example));
  return at::cat(parts);
}

Tensor pooled_deviation(Examples examples, const RowsOfExample& rows) {
  int64_t count = 0;
  std::vector<Tensor> squares;
  for (const TrainingExample& example : examples) {
    const Tensor own = rows(example);
    count += own.size(0);
    squares.push_back((own - own.mean(0)).square().sum(0, true));
  }
  const Tensor deviations = (at::cat(squares).sum(0) / count).sqrt();
  return deviations.clamp_min(1e-3 * deviations.mean().item<double>() + 1e-12);
}

}  // namespace tissueformer::histology
