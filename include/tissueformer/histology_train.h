#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tissueformer/histology_features.h"
#include "tissueformer/spot_options.h"

namespace tissueformer {

/// What a model of H&E learns to predict. Each kind of target is computed from the spots' counts.
struct TargetOptions {
  /// Scores of gene sets, as `score` gives them. With the set "none" there are only the others.
  SetOptions sets = {};
  /// If given, also the cell types' proportions, as `deconvolve` gives them.
  ReferenceOptions cell_types = {};
  /// A table of ligands and receptors, to be scored as `communicate` does.
  std::string pairs = {};
  /// Genes whose log counts per 10,000 are predicted or, as one number, how many to choose by the
  /// highest Moran's I. Each is weighted in the loss by its Moran's I.
  Names genes = {};
  /// Allow panels beside whole transcriptomes. Scores then use only the genes that they share.
  bool mix_panels = false;
};

/// The first values of the pathways' tokens.
enum class TokenStart : uint8_t {
  /// A random projection of each set's gene weights, so that overlapping sets start near each
  /// other.
  kSets,
  kRandom,
};
constexpr auto spellings(TokenStart) {
  return std::array{"sets", "random"};
}

struct PathwayFitOptions {
  /// Which attend to which, among pathways (p) and patches (h): any of "p2p", "p2h", "h2p" and
  /// "h2h", or "none". If empty, all. Without "h2h", a patch does not see its neighbours.
  Names flows;
  TokenStart token_start = TokenStart::kSets;
  /// From 1 to 10^9. If unset, 8 sqrt(spots), within 200 and 20,000. More fit the training slides
  /// more closely, at the risk of overfitting.
  std::optional<int64_t> steps;
  /// The peak learning rate, from 10^-9 to 1.
  double learning_rate = 3e-3;
  /// Go on from the checkpoint of a run that was stopped. The result equals an unbroken run's.
  bool resume = false;
};

struct HistologyTrainOptions {
  /// The model's folder. Required.
  std::string output;
  TargetOptions targets;
  PathwayFitOptions fit;
  SlideOptions slides;
  ComputeOptions compute;
  SpotOptions spots;
  InputOptions input;
  RunOptions run;
};

/// The training loss: at each of these steps, its mean since the one before.
struct HistologyLoss {
  std::vector<int64_t> steps;
  std::vector<double> values;
};

/// A target is predictable if its held-out r, with and without depth, is at least 0.1 and beyond
/// three standard errors of 1 / sqrt(spots).
enum class TargetVerdict : uint8_t { kPredictable, kNotPredictable, kNotTested };
constexpr auto spellings(TargetVerdict) {
  return std::array{"predictable", "not predictable", "not tested"};
}

/// How well a model mapped one target on slides that were held out of its training. A figure that
/// is not known is NaN.
struct TargetRecord {
  std::string target;
  TargetVerdict verdict = TargetVerdict::kNotTested;
  /// Pearson's r within a slide, as the mean over donors, and the same given each spot's depth.
  double pcc = 0;
  double pcc_depth_adjusted = 0;
  /// The r that counting noise would leave to a perfect prediction. It is known only for gene sets.
  double noise_ceiling = 0;
};

struct HistologyTrainResults {
  /// The folder that was written.
  Path model;
  /// What the model predicts. If it has several tables, each name begins with its table's key.
  Names targets;
  /// In the same order.
  std::vector<TargetRecord> records;
  /// The spots that it learned from, which have both scores and a patch.
  int64_t spots = 0;
  int64_t steps = 0;
  HistologyLoss loss;
};

/// Learns to predict pathway activity from H&E, on sections that have both an image and counts.
///
/// A frozen encoder gives each spot's patch its features. The model blends a ridge regression with
/// small networks, in which pathways and patches attend to each other. Donors are held out in turn
/// to choose the blend, and to record how well each target is predicted.
///
/// @throws InputError if an input lacks counts or is given twice, if there is nothing to predict,
/// or for the reasons that `histology_features` does.
HistologyTrainResults histology_train(const Inputs& inputs, const HistologyTrainOptions& options,
                                      const Caller& caller = {});

}  // namespace tissueformer
