#include "histology/model/slide_validation.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/stack.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "histology/model/target_records.h"
#include "runtime/random.h"
#include "stats/agreement.h"
#include "stats/splits.h"

namespace tissueformer::histology {
namespace {

constexpr int64_t kMostFolds = 3;
// The spots that are scored, over all slides, though each slide may have the second number.
constexpr int64_t kValidatedSpots = 12'000;
constexpr int64_t kValidatedSpotsPerSlide = 100;
constexpr int kWeightSteps = 10;

// The examples, each with the part that it is held out with as its donor.
struct HeldOutParts {
  std::vector<TrainingExample> examples;
  std::string name;
  bool are_donors = false;
};

HeldOutParts independent_parts(Examples examples) {
  constexpr int64_t kFewestSpotsInHalf = 10;
  std::vector<TrainingExample> parts(examples.begin(), examples.end());
  if (donor_count(examples) > 1) return {parts, "donors", true};
  std::string name = "slides of one donor";
  if (parts.size() == 1) {
    const TrainingExample& whole = examples.front();
    std::vector<double> across;
    for (const Point& centre : whole.slide->centres) across.push_back(centre[0]);
    const Tensor x = nn::to_tensor(std::move(across));
    const Tensor is_left = x < whole.of_scored(x).median();
    parts = {whole.restricted_to(is_left), whole.restricted_to(is_left.logical_not())};
    if (std::min(parts[0].scored.numel(), parts[1].scored.numel()) < kFewestSpotsInHalf) return {};
    name = "halves of one slide";
  }
  for (int32_t i = 0; i < std::ssize(parts); ++i) parts[i].donor = i;
  return {parts, name};
}

// A sample of the scored spots of a slide that was held out.
struct HeldOutSlide {
  size_t fold = 0;
  double weight = 0;
  const TrainingExample* example = nullptr;
  Tensor patches = {};
  // What each network predicted.
  std::vector<Tensor> departures = {};
  // For each of the ridge regression's candidates, its mean r.
  std::vector<double> ridge_scores = {};

  Tensor sampled(const Tensor& rows) const { return rows.index_select(0, patches); }
};

// All ways to share out `steps` among that many parts.
std::vector<std::vector<double>> divisions(int steps, size_t parts) {
  if (parts == 1) return {{static_cast<double>(steps)}};
  std::vector<std::vector<double>> all;
  for (int first = 0; first <= steps; ++first) {
    for (std::vector<double>& rest : divisions(steps - first, parts - 1)) {
      rest.push_back(first);
      all.push_back(std::move(rest));
    }
  }
  return all;
}

class FoldPredictions {
 public:
  FoldPredictions(Examples parts, bool are_donors, const NetworkPlan& plan)
      : are_donors_(are_donors),
        target_weights_(nn::matrix_to_tensor(plan.targets.weights).flatten()) {
    Factor donors;
    for (const TrainingExample& part : parts) donors.codes.push_back(part.donor);
    donors.levels = to_names(row_range(std::ranges::max(donors.codes) + 1));
    const Factor one_label{.codes = std::vector<int32_t>(parts.size()), .levels = {""}};
    const int64_t count = std::min(kMostFolds, donor_count(parts));
    for (const stats::Split& split :
         stats::cross_validation(donors, one_label, {}, count, plan.settings.seed))
      add_fold(parts, split, plan);
  }

  size_t fold_count() const { return ridges_.size(); }
  const std::vector<HeldOutSlide>& slides() const { return slides_; }

  // From all folds but this one, if it is given.
  Blend choose(std::optional<size_t> without) const {
    std::vector<HeldOutSlide> used;
    std::ranges::copy_if(slides_, std::back_inserter(used),
                         [&](const HeldOutSlide& slide) { return slide.fold != without; });
    Blend blend{.ridge = best_ridge(used)};
    const std::vector<LinearMap> ridges = fit_ridges(blend.ridge);
    const auto candidates = divisions(kWeightSteps, used.front().departures.size() + 1);
    std::vector<double> scores(candidates.size());
    std::set<int32_t> donors;
    for (const HeldOutSlide& slide : used) {
      donors.insert(slide.example->donor);
      const Tensor parts = stacked_parts(slide, ridges[slide.fold]);
      for (size_t i = 0; i < candidates.size(); ++i)
        scores[i] += slide.weight * score(slide, blended(parts, candidates[i]));
    }
    blend.weights = candidates[std::ranges::max_element(scores) - scores.begin()];
    const double equal = 1 / static_cast<double>(blend.weights.size());
    const double doubt = are_donors_ ? 1 / static_cast<double>(donors.size()) : 1;
    for (double& weight : blend.weights) weight = std::lerp(weight / kWeightSteps, equal, doubt);
    return blend;
  }

  // For each slide, by the blend that the other folds choose.
  std::vector<Tensor> predictions() const {
    std::vector<Tensor> all(slides_.size());
    for (size_t fold = 0; fold < fold_count(); ++fold) {
      const Blend blend = choose(fold);
      const LinearMap ridge = ridges_[fold].fit(blend.ridge);
      for (size_t i = 0; i < slides_.size(); ++i) {
        if (slides_[i].fold == fold)
          all[i] = blended(stacked_parts(slides_[i], ridge), blend.weights);
      }
    }
    return all;
  }

 private:
  void add_fold(Examples parts, const stats::Split& split, const NetworkPlan& plan) {
    std::vector<TrainingExample> training;
    for (size_t i = 0; i < parts.size(); ++i) {
      if (split.training[i]) training.push_back(parts[i]);
    }
    const TrainedNetworks trained = train_networks(training, plan, std::ssize(ridges_) + 1);
    const std::vector<double> weights = donor_weights(parts);
    const int64_t most = std::max(kValidatedSpots / std::ssize(parts), kValidatedSpotsPerSlide);
    const size_t first = slides_.size();
    for (size_t i = 0; i < parts.size(); ++i) {
      if (!split.held_out[i]) continue;
      const TrainingExample& part = parts[i];
      HeldOutSlide slide{.fold = ridges_.size(), .weight = weights[i], .example = &part};
      slide.patches =
          part.scored.index_select(0, nn::to_tensor(Random({}).sample(part.scored.numel(), most)));
      for (const auto& network : trained.networks)
        slide.departures.push_back(slide.sampled(network->departures(*part.slide).values));
      slides_.push_back(std::move(slide));
    }
    ridges_.emplace_back(training);
    for (const ReducedRankRidge::Setting setting : ReducedRankRidge::candidates()) {
      const LinearMap ridge = ridges_.back().fit(setting);
      for (HeldOutSlide& slide : std::span(slides_).subspan(first))
        slide.ridge_scores.push_back(score(slide, ridge(slide.sampled(slide.example->features()))));
    }
  }

  double score(const HeldOutSlide& slide, const Tensor& predicted) const {
    const Tensor r = column_correlations(predicted, slide.sampled(slide.example->targets), 1e-12);
    return r.dot(target_weights_).item<double>();
  }

  static ReducedRankRidge::Setting best_ridge(std::span<const HeldOutSlide> slides) {
    const auto candidates = ReducedRankRidge::candidates();
    Eigen::ArrayXd scores = Eigen::ArrayXd::Zero(std::ssize(candidates));
    for (const HeldOutSlide& slide : slides)
      scores += slide.weight * Eigen::ArrayXd::Map(slide.ridge_scores.data(), scores.size());
    return candidates[std::ranges::max_element(scores) - scores.begin()];
  }

  std::vector<LinearMap> fit_ridges(ReducedRankRidge::Setting setting) const {
    std::vector<LinearMap> maps;
    for (const ReducedRankRidge& ridge : ridges_) maps.push_back(ridge.fit(setting));
    return maps;
  }

  // Spots x targets x parts.
  static Tensor stacked_parts(const HeldOutSlide& slide, const LinearMap& ridge) {
    std::vector<Tensor> parts = slide.departures;
    parts.push_back(ridge(slide.sampled(slide.example->features())));
    return at::stack(parts, 2);
  }

  static Tensor blended(const Tensor& parts, std::vector<double> weights) {
    return parts.matmul(nn::to_tensor(std::move(weights)).to(at::kFloat));
  }

  bool are_donors_;
  Tensor target_weights_;
  std::vector<ReducedRankRidge> ridges_;
  std::vector<HeldOutSlide> slides_;
};

std::vector<TargetRecord> held_out_records(const FoldPredictions& folds, const Names& targets) {
  // For each target: r, the same given depth, and the noise ceiling.
  Eigen::ArrayX3d sums = Eigen::ArrayX3d::Zero(std::ssize(targets), 3);
  Eigen::ArrayX3d weights = sums;
  int64_t spots = 0;
  const std::vector<Tensor> predictions = folds.predictions();
  for (size_t i = 0; i < predictions.size(); ++i) {
    const HeldOutSlide& slide = folds.slides()[i];
    const auto as_array = [](const Tensor& values) -> Eigen::ArrayXXd {
      return nn::tensor_to_matrix<FloatMatrix>(values).cast<double>();
    };
    const Eigen::ArrayXXd predicted = as_array(predictions[i]);
    const Eigen::ArrayXXd measured = as_array(slide.sampled(slide.example->targets));
    const Eigen::ArrayXd depths = as_array(slide.sampled(slide.example->log_depths));
    Eigen::ArrayX3d own(sums.rows(), 3);
    for (int64_t target = 0; target < own.rows(); ++target) {
      own.row(target) << stats::pearson(predicted.col(target), measured.col(target)),
          stats::partial_pearson(predicted.col(target), measured.col(target), depths),
          std::sqrt(slide.example->reliability[target]);
    }
    sums += slide.weight * own.isFinite().select(own, 0);
    weights += slide.weight * own.isFinite().cast<double>();
    spots += measured.rows();
  }
  sums /= weights;
  std::vector<TargetRecord> records;
  for (int64_t i = 0; i < sums.rows(); ++i)
    records.push_back(judge_target(targets[i], sums(i, 0), sums(i, 1), sums(i, 2), spots));
  return records;
}

}  // namespace

SlideValidation validate_parts(Examples examples, const NetworkPlan& plan) {
  const Names targets = target_names(plan.targets.tables);
  const HeldOutParts parts = independent_parts(examples);
  if (parts.examples.empty()) {
    const size_t count = examples.front().slide->has_colours() ? 3 : 2;
    return {.blend = {.weights = std::vector(count, 1 / static_cast<double>(count))},
            .held_out = "",
            .records = untested_records(targets)};
  }
  const FoldPredictions folds(parts.examples, parts.are_donors, plan);
  return {.blend = folds.choose(std::nullopt),
          .held_out = parts.name,
          .records = held_out_records(folds, targets)};
}

}  // namespace tissueformer::histology
