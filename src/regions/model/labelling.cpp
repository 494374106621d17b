#include "regions/model/labelling.h"

#include <algorithm>
#include <cmath>

#include "data/shared_work.h"
#include "regions/model/inference.h"
#include "regions/model/label_spreading.h"
#include "regions/model/out_of_distribution.h"
#include "regions/model/platform.h"
#include "runtime/console.h"
#include "runtime/threads.h"

namespace tissueformer::regions {
namespace {

Labelling run_network(const Model& model, const Tissue& tissue, std::span<const int32_t> seeds) {
  SectionInference inference(model, tissue, seeds);
  return {.probabilities = inference.probabilities(), .baseline = inference.baseline()};
}

// The whole section is labelled, as its known cells may be any of its cells.
Labelling run_with_kriging(const Model& model, const Tissue& tissue, std::span<const int32_t> seeds,
                           std::span<const KnownLabel> known) {
  Labelling result = run_network(model, tissue, cell_range(tissue.size()));
  const FloatMatrix completed = krige_labels(
      known, *tissue.neighbours, seeds,
      FloatMatrix::Map(result.probabilities.data(), tissue.size(), model.class_count()));
  result.probabilities.assign(completed.data(), completed.data() + completed.size());
  return result;
}

// `adjusted` is the tissue on the training platform.
Labelling run_with_known_labels(const Model& model, const Tissue& tissue, const Tissue& adjusted,
                                std::span<const int32_t> seeds) {
  const auto known = known_labels_in(model.known_labels, model.completion, tissue);
  if (known.empty()) return run_network(model, adjusted, seeds);
  info("{}: the model learned from some of its cells, and spreads their labels", tissue.name);
  if (model.completion == Completion::kKriging)
    return run_with_kriging(model, adjusted, seeds, known);

  Labelling result = run_network(model, adjusted, seeds);
  expression::GeneStatistics statistics = model.statistics;
  statistics.selected = model.ood_reference.selected;
  blend_spread_labels(
      spread_labels(known, statistics, tissue, seeds, model.class_count()),
      known.front().kept_share, model.temperature,
      FloatMatrix::Map(result.probabilities.data(), std::ssize(seeds), model.class_count()));
  return result;
}

std::vector<float> ood_scores_of_seeds(const Model& model, const Tissue& tissue,
                                       std::span<const int32_t> seeds) {
  std::vector<float> scores(seeds.size(), NAN);
  if (model.ood_reference.empty()) return scores;
  const auto all = ood_scores(model.ood_reference, model.statistics, tissue, model.config);
  for (size_t seed = 0; seed < seeds.size(); ++seed) scores[seed] = all[seeds[seed]];
  return scores;
}

void choose_labels(Labelling& labelling, int64_t classes) {
  const int64_t count = std::ssize(labelling.probabilities) / classes;
  labelling.labels.resize(count);
  labelling.confidence.resize(count);
  parallel_for(count, 4096, [&](int64_t begin, int64_t end) {
    for (int64_t seed = begin; seed < end; ++seed) {
      const float* row = &labelling.probabilities[seed * classes];
      labelling.labels[seed] = static_cast<int32_t>(std::max_element(row, row + classes) - row);
      labelling.confidence[seed] = row[labelling.labels[seed]];
    }
  });
}

}  // namespace

Labelling label_cells(const Model& model, const Tissue& tissue, std::span<const int32_t> seeds) {
  if (seeds.empty()) return {};
  const Tissue adjusted = on_training_platform(model.statistics, tissue);
  Labelling result = run_with_known_labels(model, tissue, adjusted, seeds);
  const auto probabilities =
      FloatMatrix::Map(result.probabilities.data(), std::ssize(seeds), model.class_count());
  result.ood_score = ood_scores_of_seeds(model, adjusted, seeds);
  discount_out_of_distribution(result.ood_score, probabilities);
  choose_labels(result, model.class_count());
  return result;
}

Labelling label_roughly(const Model& model, const Tissue& tissue, std::span<const int32_t> seeds) {
  if (seeds.empty()) return {};
  const Tissue adjusted = on_training_platform(model.statistics, tissue);
  SectionInference inference(model, adjusted, seeds, tuning::kCellsForRoughProportions);
  Labelling result{.probabilities = inference.probabilities(),
                   .ood_score = std::vector<float>(seeds.size(), NAN)};
  choose_labels(result, model.class_count());
  return result;
}

Predictions::Predictions(int64_t rows)
    : labels(rows, Factor::kMissing), confidence(rows, NAN), ood_score(rows, NAN) {}

void Predictions::set(const Tissue& tissue, std::span<const int32_t> seeds,
                      const Labelling& labelling) {
  for (size_t i = 0; i < seeds.size(); ++i) {
    const int64_t row = tissue.rows[seeds[i]];
    labels[row] = labelling.labels[i];
    confidence[row] = labelling.confidence[i];
    ood_score[row] = labelling.ood_score[i];
  }
}

void Predictions::gather() {
  combine_codes(labels);
  combine_values(confidence);
  combine_values(ood_score);
}

}  // namespace tissueformer::regions
