#include "histology/model/out_of_distribution.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/random.h"
#include "runtime/threads.h"

namespace tissueformer::histology {
namespace {

constexpr int64_t kReferencePatches = 2048;
constexpr int64_t kNeighbourRank = 5;
constexpr double kThresholdQuantile = 0.9;

// For each patch, the distance to its k-th nearest in the reference.
Tensor knn_distances(const Tensor& patches, const Tensor& reference) {
  constexpr int64_t kPatchesPerProduct = 4096;
  const Tensor squares = reference.square().sum(1);
  const int64_t k = std::min(kNeighbourRank, reference.size(0));
  std::vector<Tensor> parts;
  for (const Tensor& some : patches.split(kPatchesPerProduct)) {
    const Tensor partial = squares.addmm(some, reference.t(), 1, -2);
    const Tensor kth = std::get<0>(partial.topk(k, 1, /*largest=*/false)).select(1, -1);
    parts.push_back((kth + some.square().sum(1)).relu().sqrt());
  }
  return at::cat(parts);
}

}  // namespace

Tensor ood_threshold(const std::vector<Tensor>& donors) {
  std::vector<double> limits;
  for (int64_t held_out = 0; donors.size() > 1 && held_out < std::ssize(donors); ++held_out) {
    std::vector<Tensor> others = donors;
    others.erase(others.begin() + held_out);
    limits.push_back(knn_distances(donors[held_out], at::cat(others))
                         .quantile(kThresholdQuantile)
                         .item<double>());
  }
  std::ranges::sort(limits);
  const double between = limits.empty() ? 0 : limits[(limits.size() - 1) / 2];
  const double within = std::sqrt(2 * static_cast<double>(donors.front().size(1)));
  return nn::to_tensor(std::vector{static_cast<float>(std::max(between, within))});
}

OodReference OodReference::fit(Examples examples) {
  OodReference reference;
  reference.feature_means = stacked(examples, &TrainingExample::scored_features).mean(0);
  reference.feature_scales = pooled_deviation(examples, &TrainingExample::features);

  const int64_t per_slide = block_count(kReferencePatches, std::ssize(examples));
  std::map<int32_t, std::vector<Tensor>> samples;
  for (const TrainingExample& example : examples) {
    const Tensor chosen = nn::to_tensor(Random({}).sample(example.slide->size(), per_slide));
    const Tensor features = example.features().index_select(0, chosen);
    samples[example.donor].push_back((features - reference.feature_means) /
                                     reference.feature_scales);
  }
  std::vector<Tensor> donors;
  for (const auto& [donor, own] : samples) donors.push_back(at::cat(own));
  reference.patches = at::cat(donors);
  reference.threshold = ood_threshold(donors);
  return reference;
}

OodReference OodReference::load(const nn::TensorMap& tensors) {
  return {.feature_means = tensors.at("feature_means"),
          .feature_scales = tensors.at("feature_scales"),
          .patches = tensors.at("familiar"),
          .threshold = tensors.at("familiar_within")};
}

void OodReference::store(nn::TensorMap& tensors) const {
  tensors["feature_means"] = feature_means;
  tensors["feature_scales"] = feature_scales;
  tensors["familiar"] = patches;
  tensors["familiar_within"] = threshold;
}

Tensor OodReference::scores(const Tensor& features) const {
  return knn_distances((features - feature_means).div_(feature_scales), patches) / threshold;
}

}  // namespace tissueformer::histology
