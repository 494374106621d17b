#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tissueformer/histology_train.h"

namespace tissueformer {

/// `output` is the folder for the tables and report.html. The other inherited options say how each
/// fold's model is trained.
struct HistologyEvaluateOptions : HistologyTrainOptions {
  /// The column whose values are held out in turn. It must be constant within each slide. If empty,
  /// the donors or, with fewer than two of those, the slides. Scores hold for new patients only if
  /// whole patients are held out.
  std::string hold_out;
  /// Pool the held-out values into this many folds, from 2 to 1,000. Fewer are quicker, but each
  /// model then learns from fewer slides. If unset, each value is a fold.
  std::optional<int64_t> folds;
  /// A model to score on all the inputs, in place of cross-validation. `fit`, `hold_out` and
  /// `folds` are then idle, and `targets` that are left at their defaults are the model's.
  std::string model;
  /// A table of bulk RNA counts, genes by samples, to compare with each sample's mean prediction. A
  /// sample is named as a slide or its donor, or by the start of a slide's name.
  std::string bulk;
  /// A table with the columns sample, time, event and optionally subtype, for Cox models of the
  /// samples' mean predictions.
  std::string survival;
  /// A table of pathway activities from elsewhere, spots by pathways, to correlate with the
  /// predictions.
  std::string activities;
};

/// The model and its baselines.
enum class HistologyMethod : uint8_t {
  /// Ridge regression on the colour statistics of a patch and its neighbours. Dark stain goes with
  /// deep sequencing, so what it predicts well may be only depth.
  kColour,
  /// The baseline of HEST (Jaume et al. 2024, NeurIPS): ridge regression on 256 principal
  /// components of the encoder's features.
  kRidge,
  /// Reduced-rank ridge regression on the encoder's features, fitted within slides. Its penalty and
  /// rank are chosen on held-out training donors.
  kReducedRank,
  kTissueformer,
};
constexpr auto spellings(HistologyMethod) {
  return std::array{"colour", "ridge", "reduced_rank", "tissueformer"};
}

/// How well a predicted map agrees with the measured one, across the spots of a slide. `pcc`,
/// `nrmse`, `js`, `mi`, `ssim` and `auc` are the metrics of Wang et al. (2025, Nat Commun 16:1544).
/// A metric that is undefined is NaN, and is left out of means.
struct MapAgreement {
  /// Pearson's r.
  double pcc = 0;
  /// The partial correlation, given the logarithm of each spot's total count.
  double pcc_depth_adjusted = 0;
  /// The square root of the measured score's split-half reliability, which is the r that a perfect
  /// prediction would reach. It is known only for gene sets.
  double noise_ceiling = 0;
  /// The root mean squared error over the range of the measured values.
  double nrmse = 0;
  /// The Jensen-Shannon divergence in bits, with both maps clipped at 0.
  double js = 0;
  /// Normalised mutual information. It is above 0 without any signal, the more so with few spots.
  double mi = 0;
  /// Structural similarity, in one window over all spots.
  double ssim = 0;
  /// The area under the ROC curve for telling a gene's zeros from the rest, or a score's lower half
  /// from its upper one.
  double auc = 0;
  /// Moran's I of each map, over the six nearest spots.
  double moran_predicted = 0;
  double moran_measured = 0;
  /// Pearson's r of the predictions with `HistologyEvaluateOptions::activities`; NaN without them.
  double pcc_outside = 0;
};

/// One target on one held-out slide.
struct HistologyTargetScore {
  HistologyMethod method = HistologyMethod::kTissueformer;
  std::string fold;
  std::string section;
  /// The key of the target's table, such as "score_module", and the target's name in it.
  std::string table;
  std::string name;
  MapAgreement agreement;
};

/// The mean over the slides of one fold and the targets of one table.
struct HistologyFoldScore {
  HistologyMethod method = HistologyMethod::kTissueformer;
  std::string fold;
  std::string table;
  MapAgreement agreement;
};

/// A method's mean over the folds, for the first table of targets.
struct HistologyMethodScore {
  HistologyMethod method = HistologyMethod::kTissueformer;
  MapAgreement agreement;
};

struct HistologyFold {
  /// What was held out; "all" for a stored model.
  std::string name;
  /// The time that its fitting and testing took.
  double seconds = 0;
  double cpu_seconds = 0;
  /// Of the whole process, up to the end of this fold.
  double peak_memory_gb = 0;
  /// Unset for a stored model.
  std::optional<HistologyLoss> loss;
};

enum class CohortAnalysis : uint8_t {
  /// Mean predictions against the same scores of bulk RNA.
  kBulk,
  /// A Cox model that predicts each patient's risk without having seen them.
  kSurvivalCrossValidated,
  /// A Cox model scored on the patients that it was fitted to, which flatters it.
  kSurvivalAsFitted,
};
constexpr auto spellings(CohortAnalysis) {
  return std::array{"bulk", "survival, cross-validated", "survival, as fitted (optimistic)"};
}

/// The first four are those of `MapAgreement`, for bulk RNA. For survival there are Harrell's C,
/// the log-rank statistic between the patients above the median risk and the rest, and that
/// statistic's permutation p-value.
enum class CohortMetric : uint8_t { kPcc, kNrmse, kJs, kMi, kCIndex, kLogRankChi2, kLogRankP };
constexpr auto spellings(CohortMetric) {
  return std::array{"pcc", "nrmse", "js", "mi", "c_index", "log_rank_chi2", "log_rank_p"};
}

/// A test of the mean predictions for whole samples.
struct HistologyCohortScore {
  HistologyMethod method = HistologyMethod::kTissueformer;
  CohortAnalysis analysis = CohortAnalysis::kBulk;
  /// For bulk RNA, "each target" (across samples) or "each sample" (across targets). For survival,
  /// "all", or "subtype " and its name.
  std::string group;
  CohortMetric metric = CohortMetric::kPcc;
  double value = 0;
  /// The mean value when the predictions are shuffled among the samples; NaN for a p-value.
  double chance = 0;
  int64_t samples = 0;
};

struct HistologyEvaluateResults {
  /// The model comes first. This and the next two are empty if no slide has spots to score.
  std::vector<HistologyMethodScore> overall;
  /// The rows of metrics.csv.
  std::vector<HistologyFoldScore> by_fold;
  /// The rows of pathways.csv.
  std::vector<HistologyTargetScore> by_target;
  /// The rows of cohort.csv; empty without `bulk` and `survival`.
  std::vector<HistologyCohortScore> cohort;
  std::vector<HistologyFold> folds;
};

/// Scores the model of H&E and its baselines on slides that they have not seen: by
/// cross-validation, or by applying a stored model. Whatever is fitted, from the gene universe to
/// the choice of genes, sees only a fold's training slides.
///
/// @throws InputError if nothing can be held out, if the stored model was trained on one of the
/// slides or on other targets, or for the reasons that `histology_train` does.
HistologyEvaluateResults histology_evaluate(const Inputs& inputs,
                                            const HistologyEvaluateOptions& options,
                                            const Caller& caller = {});

}  // namespace tissueformer
