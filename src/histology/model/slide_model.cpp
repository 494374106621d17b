#include "histology/model/slide_model.h"

#include <ATen/TensorOperators.h>

#include <algorithm>

#include "histology/model/slide_weights.h"

namespace tissueformer::histology {
namespace {

// Makes each patch's proportions of cell types sum to 1.
void normalise_proportions(std::span<const pathways::SpotTable> tables, const Tensor& values) {
  int64_t first = 0;
  for (const pathways::SpotTable& table : tables) {
    const Tensor own = values.narrow(1, first, table.width());
    if (table.key == kProportionsKey) own.div_(own.sum(1, true));
    first += own.size(1);
  }
}

}  // namespace

SlidePrediction SlideModel::predict(const Slide& slide, bool with_attention) const {
  const FittedStatistics& statistics = weights->statistics;
  const SlideNetwork& first = *weights->networks.front();
  const PathwayNetwork::Output output = first.departures(slide, weights->spacing, with_attention);
  const Tensor departures = weights->blend.front() * output.values;
  for (size_t i = 1; i < weights->networks.size(); ++i)
    departures.add_(weights->networks[i]->departures(slide, weights->spacing).values,
                    weights->blend[i]);
  const Tensor features = nn::matrix_to_tensor(slide.features);
  if (statistics.ridge) departures.add_((*statistics.ridge)(features), weights->blend.back());

  const Tensor estimates = statistics.slide_means(features.mean(0, true));
  const Tensor levels =
      first.inputs == NetworkInputs::kWithinSlide ? estimates : statistics.target_means;
  const Tensor values =
      add_means(departures, levels, statistics.not_negative) * statistics.target_scales;
  normalise_proportions(tables, values);
  const Tensor means =
      statistics.target_scales * estimates.where(statistics.not_negative == 0, estimates.relu());
  const Tensor ood_scores = statistics.ood_reference.scores(features);
  return {.values = nn::tensor_to_matrix<FloatMatrix>(values),
          .attention = output.attention.defined()
                           ? nn::tensor_to_matrix<FloatMatrix>(output.attention)
                           : FloatMatrix(slide.size(), 0),
          .ood_scores = nn::tensor_to_matrix<FloatMatrix>(ood_scores.unsqueeze(1)),
          .means = nn::tensor_to_matrix<FloatMatrix>(means).cast<double>()};
}

MethodPredictions SlideModel::predict_baselines(const Slide& slide) const {
  const FittedStatistics& statistics = weights->statistics;
  MethodPredictions all = statistics.baselines.predict(slide);
  if (statistics.ridge) {
    const Tensor departures = (*statistics.ridge)(nn::matrix_to_tensor(slide.features));
    all[HistologyMethod::kReducedRank] = nn::tensor_to_matrix<FloatMatrix>(
        (departures + statistics.target_means) * statistics.target_scales);
  }
  return all;
}

bool SlideModel::has_slide_mean(int64_t target) const {
  return weights->statistics.slide_means.slopes.select(1, target).any().item<bool>();
}

void SlideModel::remember_slides(std::span<const Slide> slides) {
  for (const Slide& slide : slides) training["slides"].push_back(slide.fingerprint.stored_crc);
}

bool SlideModel::was_trained_on(const Slide& slide) const {
  const Json known = training.value("slides", Json::array());
  return std::ranges::count(known, Json(slide.fingerprint.stored_crc)) > 0;
}

SlideMap::SlideMap(const Slide& slide, const SlideModel& model, SlidePrediction predicted,
                   FloatMatrix measured)
    : name(slide.name),
      centres(slide.centres),
      backdrop(slide.backdrop),
      targets(target_names(model.tables)),
      prediction(std::move(predicted)),
      truth(std::move(measured)) {}

}  // namespace tissueformer::histology
