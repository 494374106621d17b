#include "regions/linear/linear_path.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "regions/linear/component_space.h"
#include "regions/linear/tuning.h"
#include "regions/model/tuning.h"
#include "runtime/console.h"
#include "runtime/random.h"
#include "runtime/threads.h"
#include "stats/calibration.h"
#include "stats/metrics.h"
#include "stats/models/logistic.h"
#include "stats/splits.h"

namespace tissueformer::regions {
namespace {

using stats::LinearClassifier;

// Labelled cells, with their weights.
struct Seeds {
  std::vector<int32_t> labels;
  std::vector<float> weights;

  void add(const Seeds& others, int32_t place) {
    labels.push_back(others.labels[place]);
    weights.push_back(others.weights[place]);
  }
};

struct LinearExamples {
  FloatMatrix x;
  Seeds seeds;
  int64_t classes = 0;
};

using LinearLearner = std::function<LinearClassifier(const LinearExamples&)>;

LinearClassifier scaled(const LinearClassifier& classifier, float factor) {
  return {factor * classifier.slopes, factor * classifier.intercepts};
}

LinearClassifier learn_discriminant(const LinearExamples& examples) {
  FloatMatrix memberships = FloatMatrix::Zero(examples.x.rows(), examples.classes);
  for (int64_t row = 0; row < memberships.rows(); ++row)
    memberships(row, examples.seeds.labels[row]) = examples.seeds.weights[row];
  LinearClassifier classifier =
      stats::fit_discriminant(examples.x, memberships, tuning::kDiscriminantShrinkage);
  const Eigen::RowVectorXf priors = memberships.colwise().sum() / memberships.sum();
  classifier.intercepts.array() += priors.array().max(1e-20F).log();
  return classifier;
}

// The weights act through systematic resampling.
LinearClassifier learn_logistic(const LinearExamples& examples) {
  constexpr float kTolerance = 2e-3F;
  const auto& [labels, weights] = examples.seeds;
  const double step = std::reduce(weights.begin(), weights.end(), 0.0) / tuning::kLogisticCells;
  std::vector<int32_t> rows;
  std::vector<int32_t> drawn_labels;
  double passed = step / 2;
  for (int32_t row = 0; row < std::ssize(labels); ++row) {
    passed += weights[row];
    while (passed > step) {
      passed -= step;
      rows.push_back(row);
      drawn_labels.push_back(labels[row]);
    }
  }
  const float scale = 1 / std::sqrt(examples.x.array().square().mean() + 1e-12F);
  stats::LogisticRegression regression(scale * examples.x(rows, Eigen::placeholders::all),
                                       std::move(drawn_labels), examples.classes);
  regression.fit(tuning::kLogisticPenalty, kTolerance);
  const int64_t width = examples.x.cols();
  const Eigen::RowVectorXf intercepts = regression.logits(FloatMatrix::Zero(1, width));
  return {regression.logits(scale * FloatMatrix::Identity(width, width)).rowwise() - intercepts,
          intercepts};
}

LinearClassifier learn_both(const LinearExamples& examples) {
  const LinearClassifier first = scaled(learn_discriminant(examples), tuning::kDiscriminantScale);
  const LinearClassifier second = learn_logistic(examples);
  return {(first.slopes + second.slopes) / 2, (first.intercepts + second.intercepts) / 2};
}

struct FoldScore {
  /// The mean cross-entropy of the held-out cells, at the best temperature.
  double loss = 0;
  double temperature = 1;
};

struct LinearSettings {
  bool centred = false;
  int64_t components = tuning::kComponentCounts.front();
  int64_t group_size = 0;
  // For each section, those of its seeds.
  std::shared_ptr<const std::vector<FloatMatrix>> pools = {};
};

// A sample of the labelled cells, on which classifiers are fitted and cross-validated.
class LinearStudy {
 public:
  LinearStudy(const expression::LabelledTissues& data, const ComponentSpace& space,
              const LinearOptions& options)
      : space_(space), classes_(data.class_count()) {
    draw_seeds(data, options);
    whole_ = make_fold(RowMask(data.labels.codes.size()));
    if (options.self_trained) return;
    const auto units =
        stats::independent_units(data.tissues, data.labels, data.donors, options.seed);
    if (units.empty()) return;
    for (const stats::Split& split : stats::cross_validation(
             units.front().parts, data.labels, {}, tuning::kMostLinearFolds, options.seed)) {
      Fold fold = make_fold(split.held_out);
      const auto has_cells = [](const auto& places) { return !places.empty(); };
      if (std::ranges::any_of(fold.training, has_cells) &&
          std::ranges::any_of(fold.held_out, has_cells))
        folds_.push_back(std::move(fold));
    }
  }

  bool has_folds() const { return !folds_.empty(); }
  bool has_several_sections() const { return cells_.size() > 1; }

  // The cross-entropy of always answering with the labels' proportions.
  double label_entropy() const {
    Eigen::ArrayXd shares = Eigen::ArrayXd::Constant(classes_, 1e-20);
    for (const auto& [labels, weights] : seeds_) {
      for (size_t i = 0; i < labels.size(); ++i) shares[labels[i]] += weights[i];
    }
    shares /= shares.sum();
    return -(shares * shares.log()).sum();
  }

  LinearSettings with_group_size(LinearSettings settings, int64_t group_size) const {
    auto pools = std::make_shared<std::vector<FloatMatrix>>();
    for (size_t s = 0; s < cells_.size(); ++s)
      pools->push_back(space_.pools(space_.sections()[s], cells_[s], group_size));
    settings.group_size = group_size;
    settings.pools = std::move(pools);
    return settings;
  }

  // Spatial genes x components.
  FloatMatrix loadings(const LinearSettings& settings) const {
    return space_.basis() * whole_.leading(settings.components);
  }

  LinearClassifier fit(const LinearSettings& settings, const LinearLearner& learn) const {
    return learn(training_examples(settings, whole_));
  }

  FoldScore cross_validate(const LinearSettings& settings, const LinearLearner& learn) const {
    std::vector<stats::TemperatureFit> of_folds(folds_.size());
    std::vector<double> weights(folds_.size());
    parallel_each(std::ssize(folds_), [&](int64_t number) {
      const Fold& fold = folds_[number];
      const LinearClassifier classifier = learn(training_examples(settings, fold));
      for (size_t s = 0; s < cells_.size(); ++s) {
        if (fold.held_out[s].empty()) continue;
        Seeds seeds;
        for (const int32_t place : fold.held_out[s]) seeds.add(seeds_[s], place);
        of_folds[number].add(held_out_logits(settings, fold, s, classifier), seeds.labels,
                             seeds.weights);
        weights[number] += std::reduce(seeds.weights.begin(), seeds.weights.end());
      }
    });
    check_interrupt();
    stats::TemperatureFit all;
    for (stats::TemperatureFit& own : of_folds) all.losses() += own.losses();
    return {.loss = all.losses().minCoeff() / std::reduce(weights.begin(), weights.end()),
            .temperature = all.best()};
  }

 private:
  struct Fold {
    // For each section, places among its seeds.
    std::vector<std::vector<int32_t>> training;
    std::vector<std::vector<int32_t>> held_out;
    expression::BatchEffects effects;
    FloatMatrix components;

    FloatMatrix leading(int64_t count) const {
      return components.leftCols(std::min(count, components.cols()));
    }
  };

  void draw_seeds(const expression::LabelledTissues& data, const LinearOptions& options) {
    const auto wanted = static_cast<double>(
        std::max(tuning::kLinearCells, tuning::kLinearCellsPerClass * classes_));
    const auto class_weights = stats::class_weights(data.labels.codes, classes_, options.balance);
    for (const auto& section : space_.sections()) {
      const double share = section.share;
      const auto labelled = data.labelled_cells(*section.tissue);
      auto& cells = cells_.emplace_back(
          Random({options.seed}).sample(std::ssize(labelled), std::lround(share * wanted) + 1));
      Seeds& seeds = seeds_.emplace_back();
      for (int32_t& cell : cells) {
        cell = labelled[cell];
        const int32_t label = data.label(*section.tissue, cell);
        seeds.labels.push_back(label);
        seeds.weights.push_back(class_weights[label] *
                                static_cast<float>(share / static_cast<double>(cells.size())));
      }
    }
  }

  Fold make_fold(const RowMask& held_out) const {
    Fold fold;
    std::vector<bool> is_held_out;
    expression::TokenSums sums(std::ssize(space_.genes()), classes_, std::ssize(cells_));
    for (int64_t s = 0; s < std::ssize(cells_); ++s) {
      const ComponentSpace::Section& section = space_.sections()[s];
      auto& training = fold.training.emplace_back();
      auto& testing = fold.held_out.emplace_back();
      for (int32_t place = 0; place < std::ssize(cells_[s]); ++place)
        (held_out[section.tissue->rows[cells_[s][place]]] ? testing : training).push_back(place);
      if (!training.empty()) sums.add(s, section.class_sums, section.class_sizes);
      is_held_out.push_back(training.empty());
    }
    if (std::ranges::count(is_held_out, false) == 0) return fold;
    fold.components = space_.components(is_held_out);
    fold.effects = expression::fit_batch_effects(sums);
    return fold;
  }

  FloatMatrix features(const LinearSettings& settings, const Fold& fold, size_t section,
                       std::span<const int32_t> places, const Eigen::VectorXf& offset) const {
    const Eigen::VectorXf baseline = settings.centred
                                         ? space_.sections()[section].summary.mean_tokens
                                         : Eigen::VectorXf(space_.token_means() + offset);
    return linear_features((*settings.pools)[section](places, Eigen::placeholders::all),
                           space_.basis().transpose() * baseline,
                           fold.leading(settings.components));
  }

  LinearExamples training_examples(const LinearSettings& settings, const Fold& fold) const {
    LinearExamples examples{.classes = classes_};
    for (size_t s = 0; s < cells_.size(); ++s) {
      for (const int32_t place : fold.training[s]) examples.seeds.add(seeds_[s], place);
    }
    int64_t first = 0;
    for (size_t s = 0; s < cells_.size(); ++s) {
      const FloatMatrix own =
          features(settings, fold, s, fold.training[s], fold.effects.offsets[s]);
      examples.x.resize(std::ssize(examples.seeds.labels), own.cols());
      examples.x.middleRows(first, own.rows()) = own;
      first += own.rows();
    }
    return examples;
  }

  // A section that is held out whole is corrected as `predict` would correct it.
  FloatMatrix held_out_logits(const LinearSettings& settings, const Fold& fold, size_t section,
                              const LinearClassifier& classifier) const {
    const auto logits_at = [&](const Eigen::VectorXf& offset) {
      return classifier.logits(features(settings, fold, section, fold.held_out[section], offset));
    };
    FloatMatrix logits = logits_at(fold.effects.offsets[section]);
    if (settings.centred || !fold.training[section].empty()) return logits;
    for (int round = 0; round < tuning::kBatchCorrectionRounds; ++round) {
      logits = logits_at(expression::estimate_batch_offset(
          fold.effects.profiles, space_.sections()[section].summary,
          expression::class_proportions(logits), /*trusts_mixed=*/true));
    }
    return logits;
  }

  const ComponentSpace& space_;
  int64_t classes_;
  // For each section.
  std::vector<std::vector<int32_t>> cells_;
  std::vector<Seeds> seeds_;
  Fold whole_;
  std::vector<Fold> folds_;
};

LinearSettings choose_settings(const LinearStudy& study, LinearSettings best, bool size_is_free) {
  double least = study.cross_validate(best, learn_discriminant).loss;
  const auto offer = [&](const LinearSettings& candidate, double least_gain) {
    const double loss = study.cross_validate(candidate, learn_discriminant).loss;
    const bool wins = loss < least - least_gain;
    if (wins) {
      best = candidate;
      least = loss;
    }
    return wins;
  };
  const bool transfers_poorly = least > tuning::kPoorTransfer * study.label_entropy();
  if (study.has_several_sections() && transfers_poorly) {
    LinearSettings centred = best;
    centred.centred = true;
    offer(centred, tuning::kLeastCentringGain);
  }
  for (const int64_t size : std::span(tuning::kGroupSizes).subspan(1)) {
    if (!size_is_free || !offer(study.with_group_size(best, size), tuning::kLeastGain)) break;
  }
  LinearSettings wider = best;
  wider.components = tuning::kComponentCounts.back();
  offer(wider, tuning::kLeastGain);
  return best;
}

}  // namespace

LinearPath fit_linear_path(const expression::LabelledTissues& data,
                           const expression::GeneStatistics& statistics,
                           const LinearOptions& options) {
  const ComponentSpace space(data, statistics);
  const LinearStudy study(data, space, options);
  LinearSettings settings =
      study.with_group_size({}, options.group_size.value_or(tuning::kGroupSizes.front()));
  float factor = 1;
  if (study.has_folds()) {
    settings = choose_settings(study, settings, !options.group_size);
    factor = static_cast<float>(1 / study.cross_validate(settings, learn_both).temperature);
  }
  return {.group_size = settings.group_size,
          .centred = settings.centred,
          .genes = space.genes(),
          .components = study.loadings(settings),
          .classifier = scaled(study.fit(settings, learn_both), factor)};
}

}  // namespace tissueformer::regions
