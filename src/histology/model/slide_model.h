#pragma once

#include <map>
#include <memory>
#include <string>

#include "histology/encoders/feature_recipe.h"
#include "histology/model/targets.h"
#include "histology/slides/slide.h"
#include "nn/hardware.h"
#include "tissueformer/histology_evaluate.h"

namespace tissueformer::histology {

/// All but the means have a row for each patch.
struct SlidePrediction {
  FloatMatrix values;
  /// A column for each token. None unless it is asked for, and pathways attend to patches.
  FloatMatrix attention;
  /// The distance from the training data; see `OodReference`. Above 1, a patch is unfamiliar.
  Eigen::VectorXf ood_scores;
  /// For each target, the estimate of the slide's mean. It is the same for all slides unless
  /// `SlideModel::has_slide_mean`.
  Eigen::RowVectorXd means;
};

/// Patches x targets, by method.
using MethodPredictions = std::map<HistologyMethod, FloatMatrix>;

/// Predicts targets from a slide's patches, by a method of our own. A patch's departure from the
/// training mean is a weighted mean of three predictions: by a network on its features, by one on
/// its colours, and by a ridge regression. All are fitted to the differences within slides, but
/// none uses the mean of the slide that it predicts, so a crop gets the values of the whole.
///
/// Slides differ for many reasons other than biology, so their means have a regression of their
/// own.
struct SlideModel {
  struct Weights;

  static SlideModel load(const Path& folder, const nn::Hardware& hardware);
  void save(const Path& folder) const;

  SlidePrediction predict(const Slide& slide, bool with_attention) const;
  /// The colour baseline is there only if both the training slides and this one had images.
  MethodPredictions predict_baselines(const Slide& slide) const;

  /// Whether held-out donors supported an estimate of this target's mean over a slide.
  bool has_slide_mean(int64_t target) const;

  /// Records the slides, for `was_trained_on`.
  void remember_slides(std::span<const Slide> slides);
  bool was_trained_on(const Slide& slide) const;

  FeatureRecipe recipe;
  std::vector<pathways::SpotTable> tables;
  /// The gene universe of its scores; null without sets.
  Json universe;
  /// The record of how it was made.
  Json training = Json::object();
  /// What was held out for the records, such as "donors"; empty if nothing was.
  std::string held_out;
  /// One for each target.
  std::vector<TargetRecord> records;
  std::shared_ptr<const Weights> weights;
};

/// What a map shows of one slide.
struct SlideMap {
  /// Takes only what it needs of the slide.
  SlideMap(const Slide& slide, const SlideModel& model, SlidePrediction predicted,
           FloatMatrix measured = {});

  std::string name;
  std::vector<Point> centres;
  Backdrop backdrop;
  Names targets;
  SlidePrediction prediction;
  /// No rows if the slide has no counts.
  FloatMatrix truth;
};

/// A report maps only the first slides, up to this many.
inline constexpr int64_t kMostMappedSlides = 48;

}  // namespace tissueformer::histology
