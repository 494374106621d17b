#include "histology/model/cohort_prediction.h"

#include <algorithm>
#include <cmath>

#include "data/table_of.h"
#include "histology/model/slide_means.h"
#include "pathways/spots/spot_table.h"
#include "runtime/console.h"

namespace tissueformer::histology {
namespace {

// Why a familiar slide lacks some means.
std::string missing_means_note(const SlideModel& model, std::span<const double> means) {
  const auto is_missing = [](double mean) { return std::isnan(mean); };
  if (std::ranges::none_of(means, is_missing)) return "";
  if (model.training.value("donors", 0) < kFewestDonorsForMeans &&
      std::ranges::all_of(means, is_missing))
    return fmt::format("Means need a model of at least {} donors.", kFewestDonorsForMeans);
  return "The missing means could not be predicted for held-out training donors.";
}

SlideSummary summarise_slide(const SlideModel& model, const std::string& name,
                             const SlidePrediction& prediction) {
  constexpr double kDoubtfulShare = 0.25;
  SlideSummary summary{
      .slide = name,
      .patches = prediction.values.rows(),
      .unfamiliar_share = (prediction.ood_scores.array() > 1).cast<double>().mean()};
  if (summary.unfamiliar_share > kDoubtfulShare) {
    warn(
        "{}: {:.0f}% of its patches are unlike those that the model was trained on, so its "
        "predictions are doubtful.",
        name, 100 * summary.unfamiliar_share);
  }
  for (int64_t target = 0; target < prediction.means.size(); ++target)
    summary.means.push_back(model.has_slide_mean(target) ? prediction.means[target] : NAN);
  summary.note = missing_means_note(model, summary.means);
  if (summary.unfamiliar_share > 0.5) {
    std::ranges::fill(summary.means, NAN);
    summary.note = "Most of the slide is unlike the training slides.";
  }
  return summary;
}

}  // namespace

CohortPrediction predict_cohort(const SlideModel& model, SlideCohort& cohort, bool with_maps) {
  CohortPrediction all;
  Progress progress("slides", cohort.size());
  for (int64_t input = 0; input < cohort.size(); ++input) {
    Slide slide = cohort.read(input);
    const bool is_mapped = with_maps && input < kMostMappedSlides;
    SlidePrediction prediction = model.predict(slide, /*with_attention=*/is_mapped);
    if (is_mapped) all.maps.emplace_back(slide, model, prediction);
    all.summaries.push_back(summarise_slide(model, slide.name, prediction));
    for (const float score : prediction.ood_scores) {
      all.ood_scores.push_back(score);
      all.is_ood.push_back(score > 1 ? 1 : 0);
    }
    all.values.push_back(std::move(prediction.values));
    slide.drop_features();
    all.slides.push_back(std::move(slide));
    progress.advance();
  }
  return all;
}

std::vector<SlideMap> training_maps(const SlideModel& model, std::span<const TrainingSlide> slides,
                                    const PathwayTargets& targets) {
  std::vector<SlideMap> maps;
  for (const TrainingSlide& each : slides.first(std::min(std::ssize(slides), kMostMappedSlides))) {
    maps.emplace_back(*each.slide, model, model.predict(*each.slide, /*with_attention=*/true),
                      pathways::take_rows(targets.values, each.rows));
  }
  return maps;
}

Table summary_table(const HistologyPredictResults& results) {
  TableOf table(results.slides);
  table.add("slide", &SlideSummary::slide)
      .add("patches", &SlideSummary::patches)
      .add("unfamiliar_share", &SlideSummary::unfamiliar_share)
      .add("note", &SlideSummary::note);
  Names taken = {"slide", "patches", "unfamiliar_share", "note"};
  for (size_t target = 0; target < results.targets.size(); ++target) {
    std::string name = results.targets[target];
    while (std::ranges::count(taken, name) > 0) name.insert(0, "mean ");
    table.add(name, [&](const SlideSummary& slide) { return slide.means[target]; });
    taken.push_back(name);
  }
  return table;
}

}  // namespace tissueformer::histology
