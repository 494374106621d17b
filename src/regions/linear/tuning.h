#pragma once

#include <array>
#include <cstdint>

// The constants of the linear path and of self-training. They were chosen together, holding out a
// donor or section at a time, on all the development sets of regions/model/tuning.h (`accuracy`,
// `strokes`). None was chosen for one set alone.

namespace tissueformer::regions::tuning {

// What cross-validation chooses among. The first of each is kept unless another does better.

inline constexpr auto kGroupSizes = std::to_array<int64_t>({32, 16, 8});
inline constexpr auto kComponentCounts = std::to_array<int64_t>({16, 32});
/// The fall in cross-entropy that another size or count must bring.
inline constexpr double kLeastGain = 0.005;
/// The same for centring. Its cost is borne by sections of few regions, which the folds may lack.
/// It gained at most 0.025 on the brains, and about 0.2 on the tumours.
inline constexpr double kLeastCentringGain = 0.05;
/// For the same reason it is tried only if the cross-entropy without it is above this share of the
/// labels' own entropy. Set by judgement: the tumours are at about 1, and the brains below 0.4.
inline constexpr double kPoorTransfer = 0.5;
inline constexpr int64_t kMostLinearFolds = 8;

// The features and the classifier.

inline constexpr int64_t kSpatialGenes = 500;
/// The network reads those, and at most this many that differ between the classes.
inline constexpr int64_t kMostDifferingGenes = 1000;
/// Spatial components come from about this many cells, in pools of this size.
inline constexpr double kCellsForComponents = 10'000;
inline constexpr int64_t kComponentGroupSize = 16;
/// The classifier learns from about the larger of these numbers of cells.
inline constexpr int64_t kLinearCells = 6000;
inline constexpr int64_t kLinearCellsPerClass = 150;
/// With more classes than this, so few components and cells cannot help the network.
inline constexpr int64_t kMostLinearClasses = 64;
inline constexpr double kDiscriminantShrinkage = 0.05;
/// The logistic regression's cells, and its penalty on features whose mean square is 1.
inline constexpr int64_t kLogisticCells = 3000;
inline constexpr double kLogisticPenalty = 0.01;

// Self-training.

/// It is used if less than this share of the cells have labels, and a class has on average at most
/// this many. Labels in patches tell less than as many that are scattered.
inline constexpr double kLargestSparseShare = 1.0 / 3;
inline constexpr int64_t kMostScatteredPerClass = 25;
inline constexpr int64_t kMostDrawnPerClass = 250;
inline constexpr int64_t kSelfTrainedCells = 20'000;
inline constexpr int kSelfTrainingRounds = 5;
/// The share of the given labels that it must end up agreeing with. Regions had 0.86 or more, and
/// cell types 0.71 or less.
inline constexpr double kLeastAgreement = 0.8;
/// The first round knows only the labelled cells, too few for a covariance.
inline constexpr double kFirstShrinkage = 0.5;
/// Neighbouring features share their noise, so a discriminant's logits are scaled by this.
inline constexpr float kDiscriminantScale = 0.4F;

}  // namespace tissueformer::regions::tuning
