#pragma once

#include <array>
#include <cstdint>

// The constants of the default region model, each with what it was tuned on. Those of
// normalisation, gene selection and batch correction are in expression/tuning.h.
//
// The development sets are:
//
// - MERFISH hypothalamus: 5 sections of one mouse, with 8 regions (Moffitt et al. 2018).
// - STARmap prefrontal cortex: 3 mice, with 4 layers (Wang et al. 2018).
// - DLPFC: human cortex on Visium, 7 sections of 2 donors, with 7 layers (Maynard et al. 2021).
// - HER2ST: 8 breast cancers, with 6 regions (Andersson et al. 2021).
// - CODEX spleen: 3 mice, with 4 compartments (Goltsev et al. 2018).
//
// Unless a group says "all the sets", only the first two were used. The linear path's constants are
// in regions/linear/tuning.h.
//
// Scores on them are therefore optimistic, and other tissues may want other values. A group of
// constants was tuned together: there is no record of a search over any one value. The benchmark
// named with each group measures it again, as `benchmarks/run.py NAME`, and docs/performance.md has
// the present figures.

namespace tissueformer::regions::tuning {

// The default preset. Tuned on the development sets, holding out a section at a time (`accuracy`).

/// In units of the radius that typically holds `group_size` cells.
inline constexpr std::array kPoolRadii = {4.5, 2.55, 1.27, 0.57};
/// The width of a cell's embedding, and that of the hidden layer as a multiple of it.
inline constexpr int64_t kBaseWidth = 32;
inline constexpr int64_t kHeadWidthFactor = 4;
inline constexpr double kBaseSteps = 250;
inline constexpr double kLearningRate = 5e-3;
inline constexpr double kBaseWeightDecay = 0.5;
inline constexpr double kLabelSmoothing = 0.1;

// Its sampling of training groups, which was tuned with it.

/// Groups that are drawn together from one section.
inline constexpr int64_t kGroupsPerDraw = 128;
/// The share of its neighbours that a seed sees, and the share of values that are hidden.
inline constexpr double kKeptCells = 0.4;
inline constexpr double kGeneDropout = 0.2;
/// The random batch effect that a draw gets, relative to those between the training sections.
inline constexpr double kBatchNoise = 1.5;

// Its correction of a new section's batch effect, which was tuned with it (also `cropping`).

/// Rounds of predicting the section's class proportions and estimating its offset from them.
inline constexpr int kBatchCorrectionRounds = 2;
/// The cells that are labelled in each, which give the proportions to about a percent.
inline constexpr int64_t kCellsForProportions = 8192;
/// The same in validation, where about three percent will do.
inline constexpr int64_t kCellsForRoughProportions = 512;

// Its blend of the network and the linear path. Tuned on all the sets (`accuracy`).

/// The linear path's weight before validation, which is divided by the scale below.
inline constexpr double kUsualLinearWeight = 0.6;
/// The standard deviation of the weight's prior, and the independent cells that a held-out section
/// is worth against it.
inline constexpr double kLinearWeightDeviation = 0.25;
inline constexpr double kIndependentCellsPerSection = 20;
inline constexpr double kLargestLinearWeight = 0.95;
/// Keeps the linear path's features finite where all components are 0.
inline constexpr float kLeastMeanSquare = 1e-8F;
/// Self-trained labels agree with a model more than the truth does, so its logits are divided by
/// this (`few_labels`, `strokes`).
inline constexpr double kSelfTrainedTemperature = 2.2;

// Its growth with the data. The development sets are too small to make it grow, and no other tuning
// is recorded, so take it as set by judgement. Steps are multiplied, and weight decay divided, by
//
//     max(sqrt(cells / kBaseCells), classes / kBaseClasses), kept from 1 to kLargestScale.

inline constexpr double kBaseCells = 30'000;
inline constexpr double kBaseClasses = 8;
inline constexpr double kLargestScale = 20;
/// From this scale on the width doubles, and with more classes than this it doubles again.
inline constexpr double kScaleForDoubleWidth = 2;
inline constexpr int64_t kMostClassesAtDoubleWidth = 64;

// Calibration. The usual temperature was chosen on the folds of the development sets
// (`robustness`).

/// The usual temperature is exp(-this x label smoothing).
inline constexpr double kTemperatureSlope = 2.3;
/// With this many validation sections, or cells, the fitted temperature gets half its weight. Set
/// by judgement and not tuned.
inline constexpr double kSectionsAtHalfWeight = 2;
inline constexpr double kCellsAtHalfWeight = 100;

// Out-of-distribution scores. Tuned on the development sets, by withholding each region in turn
// from training and seeking it in a held-out section (`novelty`).

/// The reference has about this many neighbourhoods, with about this many or more of each class.
inline constexpr double kReferenceSize = 1024;
inline constexpr double kReferencePerClass = 24;
/// With fewer in all, there is no reference.
inline constexpr int64_t kSmallestReference = 40;
inline constexpr int64_t kMostReferenceGenes = 256;
/// A neighbourhood is the pool of this radius, with the model's group size kept in this range.
inline constexpr double kOodRadius = 2.55;
inline constexpr int64_t kSmallestOodGroup = 8;
inline constexpr int64_t kLargestOodGroup = 32;
/// The spatial components are three for every four classes, kept in this range.
inline constexpr int64_t kFewestOodComponents = 6;
inline constexpr int64_t kMostOodComponents = 24;
/// In a section of fewer cells, components are tested against chance.
inline constexpr int64_t kLargestNoisySection = 600;
/// The distance is that to the k-th nearest reference point.
inline constexpr int kOodNeighbours = 5;
/// A score of 1 is this multiple of this quantile of the reference's own distances.
inline constexpr double kOodMargin = 1.5;
inline constexpr double kOodQuantile = 0.95;
/// The share of a section's neighbourhoods that align it with the reference.
inline constexpr double kAlignedShare = 0.6;
/// How far that may move it, as a score. A section of a query's platform may move by 1.
inline constexpr float kLargestAlignment = 0.4F;
/// A centred section is out of distribution if its spread is below this share of the least in
/// training. Held-out tumours had 0.6 or more, and single regions of simulated tissue about 0.25.
inline constexpr double kLeastSpreadShare = 0.5;
/// Above a score s of 1, the network's probabilities keep the weight max(s^-exponent, least).
inline constexpr float kOodExponent = 4;
inline constexpr float kLeastOodWeight = 0.01F;

// Label completion. Its kernel was tuned on partly labelled sections of all the sets but the spleen
// (`few_labels`, `strokes`).

/// The kernel's length scale, in units of the radius that holds this many cells.
inline constexpr int64_t kCompletionGroupSize = 32;
inline constexpr double kKernelLength = 3;
inline constexpr double kKernelRidge = 0.1;
/// The labels kept of a section. It bounds time and memory, and was set by judgement and not tuned.
inline constexpr int64_t kMostKnownLabels = 2000;

// Platform correction. No tuning is recorded, so take these as set by judgement. It is measured
// from STARmap's prefrontal cortex to its visual cortex (`platforms`).

/// Added to each gene's share of the counts, as a fraction of the mean share.
inline constexpr double kSharePseudocount = 0.05;
inline constexpr double kPlatformRidgePerClass = 12;
inline constexpr int kPlatformRounds = 3;

}  // namespace tissueformer::regions::tuning
