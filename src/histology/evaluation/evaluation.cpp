#include "histology/evaluation/evaluation.h"

#include <sys/resource.h>

#include <algorithm>
#include <ctime>

#include "histology/evaluation/agreement_means.h"
#include "histology/evaluation/cohort_metrics.h"
#include "histology/evaluation/slide_folds.h"
#include "histology/evaluation/slide_metrics.h"
#include "histology/model/slide_fitting.h"
#include "histology/model/slide_targets.h"
#include "runtime/console.h"
#include "runtime/error.h"

namespace tissueformer::histology {
namespace {

bool tests_samples(const HistologyEvaluateOptions& options) {
  return !options.bulk.empty() || !options.survival.empty();
}

TargetMaker target_maker(TargetPriors priors, SlideCohort& cohort,
                         const EvaluationContext& context) {
  const HistologyEvaluateOptions& options = context.options;
  priors.complete(options.targets, cohort.spots(), context.reading, context.objects);
  return {options.targets, std::move(priors), cohort.spots(), options.compute.seed};
}

MethodPredictions with_baselines(const SlideModel& model, const Slide& slide,
                                 const SlidePrediction& own) {
  MethodPredictions predictions = model.predict_baselines(slide);
  predictions[HistologyMethod::kTissueformer] = own.values;
  return predictions;
}

// The model has its own estimate for a whole slide. A baseline's is the mean over the patches.
MethodMeans whole_slide_means(const MethodPredictions& predictions, const SlidePrediction& own) {
  MethodMeans means;
  for (const auto& [method, values] : predictions)
    means[method] = values.cast<double>().colwise().mean();
  means[HistologyMethod::kTissueformer] = own.means;
  return means;
}

// For each method, the mean over the training slides of their mean predictions.
MethodMeans training_means(const SlideModel& model, std::span<const TrainingSlide> training) {
  MethodMeans means;
  for (const TrainingSlide& each : training) {
    const SlidePrediction own = model.predict(*each.slide, /*with_attention=*/false);
    for (const auto& [method, mean] :
         whole_slide_means(model.predict_baselines(*each.slide), own)) {
      means.try_emplace(method, Eigen::RowVectorXd::Zero(mean.size()));
      means[method] += mean / static_cast<double>(training.size());
    }
  }
  return means;
}

class FoldTimer {
 public:
  HistologyFold finished(const std::string& name) const {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return {.name = name,
            .seconds = clock_.seconds(),
            .cpu_seconds = static_cast<double>(std::clock() - start_) / CLOCKS_PER_SEC,
            .peak_memory_gb = static_cast<double>(usage.ru_maxrss) * 1024 / 1e9};
  }

 private:
  Stopwatch clock_;
  std::clock_t start_ = std::clock();
};

// Collects the trials of held-out slides, and their scores.
class TrialLog {
 public:
  TrialLog(SlideCohort& cohort, const EvaluationContext& context)
      : cohort_(cohort), context_(context), donors_(cohort.donors()) {
    if (!context.options.activities.empty()) outside_.emplace(context.options.activities);
  }

  // The slide must stay where it is. `targets` is null for H&E alone.
  void test(const SlideModel& model, const Slide& slide, int64_t input,
            const PathwayTargets* targets, const std::string& fold) {
    const bool is_mapped = std::ssize(maps_) < kMostMappedSlides;
    SlidePrediction prediction = model.predict(slide, /*with_attention=*/is_mapped);
    trials_.push_back({.fold = fold,
                       .slide = &slide,
                       .donor = donors_ ? donors_->levels[donors_->codes[input]] : "",
                       .tables = model.tables,
                       .predictions = with_baselines(model, slide, prediction)});
    SlideTrial& trial = trials_.back();
    trial.means = whole_slide_means(trial.predictions, prediction);
    if (trials_.size() == 1 && !trial.predictions.contains(HistologyMethod::kColour))
      warn("Without images there is no colour baseline.");
    FloatMatrix measured;
    if (targets != nullptr) {
      SlideTruth truth(*targets, cohort_.spot_rows(input, slide), input);
      if (outside_) truth.spot_ids = cohort_.spot_ids(input, slide);
      std::ranges::move(score_trial(trial, truth, outside_ ? &*outside_ : nullptr),
                        std::back_inserter(results_.by_target));
      measured = std::move(truth.values);
    }
    if (is_mapped) maps_.emplace_back(slide, model, std::move(prediction), std::move(measured));
  }

  // Closes the fold of the trials since the last one.
  void end_fold(HistologyFold fold, const MethodMeans& of_training = {}) {
    for (SlideTrial& trial : std::span(trials_).subspan(first_of_fold_))
      trial.training_means = of_training;
    first_of_fold_ = trials_.size();
    results_.folds.push_back(std::move(fold));
  }

  // `collections` are the gene sets that a stored model holds.
  Evaluation finish(std::vector<Slide> slides, const std::vector<GeneSets>& collections) {
    const HistologyEvaluateOptions& options = context_.options;
    if (!options.bulk.empty())
      results_.cohort = score_against_bulk(trials_, options, collections, context_.objects);
    if (!options.survival.empty()) {
      std::ranges::move(score_against_survival(trials_, options.survival),
                        std::back_inserter(results_.cohort));
    }
    results_.by_fold = means_by_fold(results_.by_target);
    results_.overall = means_by_method(results_.by_fold);
    return {.results = std::move(results_), .slides = std::move(slides), .maps = std::move(maps_)};
  }

 private:
  SlideCohort& cohort_;
  const EvaluationContext& context_;
  std::optional<Factor> donors_;
  std::optional<OutsideActivities> outside_;
  std::vector<SlideTrial> trials_;
  size_t first_of_fold_ = 0;
  std::vector<SlideMap> maps_;
  HistologyEvaluateResults results_;
};

}  // namespace

Evaluation cross_validate(SlideCohort& cohort, const EvaluationContext& context,
                          const nn::Hardware& hardware, const Path& checkpoints) {
  const HistologyEvaluateOptions& options = context.options;
  TrialLog log(cohort, context);
  const TargetMaker maker = target_maker({}, cohort, context);
  std::vector<Slide> slides = cohort.read_for_training();
  const std::vector<stats::Split> folds = slide_folds(cohort, slides, options);
  const SlideFitSettings settings{options.fit, hardware, options.compute.seed};
  {
    Progress progress("folds", std::ssize(folds));
    for (size_t number = 0; number < folds.size(); ++number) {
      const stats::Split& fold = folds[number];
      const PathwayTargets targets = maker.fitted_on(fold.training);
      if (number == 0) cohort.spots().spots.report_qc();
      const FoldTimer timer;
      const std::vector<TrainingSlide> training = cohort.training_slides(slides, fold.training);
      const SlideFit fit = fit_slide_model(
          training, targets, cohort.recipe(), settings,
          {.file = nn::checkpoint_file(checkpoints, fmt::format("fold-{}", number + 1)),
           .resume = options.fit.resume,
           .save_at_end = true});
      for (int64_t input = 0; input < cohort.size(); ++input) {
        if (fold.held_out[input]) log.test(fit.model, slides[input], input, &targets, fold.name);
      }
      HistologyFold record = timer.finished(fold.name);
      record.loss = fit.loss;
      log.end_fold(std::move(record),
                   tests_samples(options) ? training_means(fit.model, training) : MethodMeans());
      progress.advance();
    }
  }
  return log.finish(std::move(slides), {});
}

Evaluation evaluate_model(const SlideModel& model, const TargetPriors& held, SlideCohort& cohort,
                          const EvaluationContext& context) {
  constexpr const char* kFold = "all";
  TrialLog log(cohort, context);
  if (!cohort.has_spots() && !tests_samples(context.options)) {
    refuse(
        "H&E alone can be scored only against --bulk or --survival. To map it, use histology "
        "predict.");
  }
  std::optional<PathwayTargets> targets;
  if (cohort.has_spots()) {
    targets = target_maker(held, cohort, context).like(model);
    cohort.spots().spots.report_qc();
  }
  const FoldTimer timer;
  std::vector<Slide> slides(cohort.size());
  {
    Progress progress("slides", cohort.size());
    for (int64_t input = 0; input < cohort.size(); ++input) {
      Slide& slide = slides[input];
      slide = cohort.read(input);
      if (model.was_trained_on(slide)) {
        refuse(
            "{}: the model was trained on this slide, so its score would be too high. Leave it "
            "out.",
            slide.name);
      }
      log.test(model, slide, input, targets ? &*targets : nullptr, kFold);
      slide.drop_features();
      progress.advance();
    }
  }
  log.end_fold(timer.finished(kFold));
  return log.finish(std::move(slides), held.collections);
}

}  // namespace tissueformer::histology
