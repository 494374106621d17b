#include "regions/training/validation.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "data/shared_work.h"
#include "regions/model/tuning.h"
#include "runtime/random.h"
#include "runtime/threads.h"
#include "stats/calibration.h"
#include "stats/metrics.h"

namespace tissueformer::regions {
namespace {

// Takes a tissue, some of its cells, and their labels by a model.
using LabellingReader =
    std::function<void(const Tissue&, std::span<const int32_t>, const Labelling&)>;

Predictions read_sample(const Model& model, const expression::LabelledTissues& data, int64_t cells,
                        const LabellingReader& read) {
  const auto samples = data.sample_labelled(cells, 0);
  Predictions predictions(std::ssize(data.labels.codes));
  for_each_owned(data.tissues, [&](int64_t section) {
    const Tissue& tissue = data.tissues[section];
    const Labelling labelling = label_roughly(model, tissue, samples[section]);
    predictions.set(tissue, samples[section], labelling);
    read(tissue, samples[section], labelling);
  });
  predictions.gather();
  return predictions;
}

double accuracy_of(const Predictions& predictions, const expression::LabelledTissues& data) {
  return stats::Confusion(data.class_count(), data.labels.codes, predictions.labels).accuracy();
}

Eigen::ArrayXXf log_probabilities(const Labelling& labelling, int64_t classes) {
  return FloatMatrix::Map(labelling.probabilities.data(), std::ssize(labelling.labels), classes)
      .array()
      .max(1e-12F)
      .log();
}

}  // namespace

Predictions predict_sample(const Model& model, const expression::LabelledTissues& data,
                           int64_t cells) {
  return read_sample(model, data, cells, [](const auto&... /*unused*/) {});
}

double sample_accuracy(const Model& model, const expression::LabelledTissues& data, int64_t cells) {
  return accuracy_of(predict_sample(model, data, cells), data);
}

void validate_model(const Model& model, const expression::LabelledTissues& held_out, int64_t cells,
                    Validation& validation) {
  constexpr int64_t kCellsForTemperature = 4000;
  const int64_t classes = held_out.class_count();
  stats::TemperatureFit temperature;
  const auto add_cells = [&](const Tissue& tissue, std::span<const int32_t> seeds,
                             const Labelling& labelling) {
    const auto places = Random({}).sample(std::ssize(seeds), kCellsForTemperature);
    std::vector<int32_t> truths;
    for (const int32_t place : places) truths.push_back(held_out.label(tissue, seeds[place]));
    temperature.add(log_probabilities(labelling, classes)(places, Eigen::placeholders::all), truths,
                    std::vector<float>(places.size(), 1));
  };
  validation.predictions = read_sample(model, held_out, cells, add_cells);
  combine_sums(std::span(temperature.losses().data(), temperature.losses().size()));
  validation.temperature = temperature.best();
  validation.sections = std::ranges::count_if(
      held_out.tissues, [&](const Tissue& own) { return !held_out.labelled_cells(own).empty(); });
}

void validate_linear_path(const Model& network, const Model& linear, double usual,
                          const expression::LabelledTissues& held_out, int64_t cells,
                          Validation& validation) {
  const Eigen::ArrayXd weights = Eigen::ArrayXd::LinSpaced(20, 0, tuning::kLargestLinearWeight);
  Eigen::ArrayXd losses = Eigen::ArrayXd::Zero(weights.size());
  const auto add_losses = [&](const Tissue& tissue, std::span<const int32_t> seeds,
                              const Labelling& labelling) {
    const auto of_linear = log_probabilities(labelling, held_out.class_count());
    const auto of_network =
        log_probabilities(label_roughly(network, tissue, seeds), held_out.class_count());
    for (int64_t i = 0; i < weights.size(); ++i) {
      const Eigen::ArrayXXf logits =
          of_network + static_cast<float>(weights[i]) * (of_linear - of_network);
      const Eigen::ArrayXf totals = logits.exp().rowwise().sum().log();
      for (int64_t row = 0; row < logits.rows(); ++row)
        losses[i] += totals[row] - logits(row, held_out.label(tissue, seeds[row]));
    }
  };
  validation.linear_accuracy =
      accuracy_of(read_sample(linear, held_out, cells, add_losses), held_out);
  combine_sums(std::span(losses.data(), losses.size()));

  const auto scored = static_cast<double>(std::min(cells, held_out.labelled_count()));
  const double independent = std::min(
      scored, tuning::kIndependentCellsPerSection * static_cast<double>(validation.sections));
  const Eigen::ArrayXd misfits = independent * losses / scored +
                                 ((weights - usual) / tuning::kLinearWeightDeviation).square() / 2;
  validation.linear_weight = weights[std::ranges::min_element(misfits) - misfits.begin()];
}

ValidationHalves halve_labels(const expression::LabelledTissues& held_out) {
  constexpr int64_t kPatches = 16;
  ValidationHalves halves{held_out, held_out};
  for (const Tissue& tissue : held_out.tissues) {
    std::vector<int32_t> cells;
    std::ranges::copy_if(tissue.neighbours->spatial_order(), std::back_inserter(cells),
                         [&](int32_t cell) { return held_out.label(tissue, cell) >= 0; });
    const int64_t patch = block_count(std::ssize(cells), kPatches);
    for (int64_t i = 0; i < std::ssize(cells); ++i) {
      Factor& without = i / patch % 2 == 0 ? halves.choosing.labels : halves.judging.labels;
      without.codes[tissue.rows[cells[i]]] = Factor::kMissing;
    }
  }
  if (halves.choosing.labelled_count() == 0) halves.choosing = halves.judging;
  return halves;
}

double choose_temperature(double label_smoothing, const std::optional<Validation>& validation) {
  const double usual = std::exp(-tuning::kTemperatureSlope * label_smoothing);
  if (!validation) return usual;
  const auto sections = static_cast<double>(validation->sections);
  const auto cells = static_cast<double>(std::ranges::count_if(
      validation->predictions.labels, [](int32_t label) { return label >= 0; }));
  const double weight = sections / (sections + tuning::kSectionsAtHalfWeight) * cells /
                        (cells + tuning::kCellsAtHalfWeight);
  return usual * std::pow(validation->temperature / usual, weight);
}

}  // namespace tissueformer::regions
