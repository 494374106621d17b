#include "histology/model/slide_fitting.h"

#include <ATen/TensorOperators.h>

#include <algorithm>
#include <cmath>

#include "histology/model/slide_means.h"
#include "histology/model/slide_validation.h"
#include "histology/model/slide_weights.h"
#include "runtime/checksum.h"
#include "runtime/console.h"
#include "stats/quantiles.h"

namespace tissueformer::histology {
namespace {

std::vector<TrainingExample> usable_examples(std::span<const TrainingSlide> slides,
                                             const PathwayTargets& targets) {
  constexpr int64_t kFewestScoredSpots = 10;
  std::vector<TrainingExample> examples;
  for (const TrainingSlide& slide : slides) {
    TrainingExample example(slide, targets);
    if (example.scored.numel() >= kFewestScoredSpots) {
      examples.push_back(std::move(example));
    } else {
      warn("{}: it has under {} spots with both scores and a patch, and is left out.",
           slide.slide->name, kFewestScoredSpots);
    }
  }
  if (examples.empty())
    refuse("No slide is left to train on. Check the QC options, and that the spots lie on tissue.");
  return examples;
}

// How the format of checkpoints names the training data.
std::string stored_crc_of(Examples examples) {
  StoredCrc32 crc;
  for (const TrainingExample& example : examples) {
    crc.add(example.slide->fingerprint.stored_crc)
        .add(example.slide->centres)
        .add(nn::to_vector<float>(example.scored_targets()));
  }
  return crc.text();
}

Tensor not_negative_flags(const PathwayTargets& targets) {
  std::vector<float> flags;
  for (const pathways::SpotTable& table : targets.tables) {
    const bool not_negative = table.record["not_negative"];
    flags.insert(flags.end(), table.columns.size(), not_negative ? 1 : 0);
  }
  return nn::to_tensor(std::move(flags));
}

// It leaves the examples' targets in units of their deviation within slides.
FittedStatistics fit_statistics(std::span<TrainingExample> examples,
                                const PathwayTargets& targets) {
  FittedStatistics statistics;
  statistics.not_negative = not_negative_flags(targets);
  statistics.ood_reference = OodReference::fit(examples);
  statistics.baselines = Baselines::fit(examples);
  statistics.target_scales = pooled_deviation(examples, &TrainingExample::scored_targets);
  for (TrainingExample& example : examples)
    example.targets = example.targets / statistics.target_scales;
  statistics.target_means = mean_over_donors(examples, &TrainingExample::scored_targets);
  statistics.slide_means = fit_slide_means(examples);
  return statistics;
}

double typical_spacing(Examples examples) {
  std::vector<double> spacings;
  for (const TrainingExample& example : examples) spacings.push_back(patch_spacing(*example.slide));
  const double median = stats::median(spacings);
  return std::isnan(median) ? 1 : median;
}

}  // namespace

SlideFit fit_slide_model(std::span<const TrainingSlide> slides, const PathwayTargets& targets,
                         const FeatureRecipe& recipe, const SlideFitSettings& settings,
                         const nn::Checkpointing& checkpointing) {
  std::vector<TrainingExample> examples = usable_examples(slides, targets);
  const std::string data_crc = stored_crc_of(examples);
  FittedStatistics statistics = fit_statistics(examples, targets);
  const NetworkPlan plan{.targets = targets,
                         .recipe = recipe,
                         .settings = settings,
                         .not_negative = statistics.not_negative,
                         .data_crc = data_crc,
                         .checkpointing = checkpointing};
  TrainedNetworks trained = train_networks(examples, plan, /*fold=*/0);
  SlideValidation validation = validate_parts(examples, plan);
  statistics.ridge = ReducedRankRidge(examples).fit(validation.blend.ridge);

  int64_t spots = 0;
  for (const TrainingExample& example : examples) spots += example.scored.numel();
  Json training;
  training["steps"] = trained.steps;
  training["spots"] = spots;
  training["donors"] = donor_count(examples);
  training["flows"] = flow_names(trained.networks.front()->config.flows);
  training["ridge"] = {{"penalty", validation.blend.ridge.penalty},
                       {"rank", validation.blend.ridge.rank}};
  SlideModel::Weights weights{.networks = std::move(trained.networks),
                              .blend = std::move(validation.blend.weights),
                              .spacing = typical_spacing(examples),
                              .statistics = std::move(statistics)};
  return {.model = {.recipe = recipe,
                    .tables = targets.tables,
                    .universe = targets.universe,
                    .training = std::move(training),
                    .held_out = std::move(validation.held_out),
                    .records = std::move(validation.records),
                    .weights = std::make_shared<const SlideModel::Weights>(std::move(weights))},
          .spots = spots,
          .steps = trained.steps,
          .loss = {.steps = trained.history.loss.steps, .values = trained.history.loss.values}};
}

}  // namespace tissueformer::histology
