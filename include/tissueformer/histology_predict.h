#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tissueformer/histology_train.h"

namespace tissueformer {

struct HistologyPredictOptions {
  /// A folder that `histology_train` wrote. Required.
  std::string model;
  /// An HTML file for maps of the predictions; "true" puts it beside the output. If empty, none.
  std::string report;
  /// The .h5ad or .csv file to write. Beside it go the slides' summaries, with the extension
  /// ".slides.csv", the targets' records, with ".targets.csv", and pictures of the patches, with
  /// ".overlays". If empty, the predictions are returned.
  std::string output;
  /// Predict on a grid over the whole tissue, with steps of this many microns, from 4 to 4,000. Any
  /// spots are then passed over. If unset, only H&E alone gets a grid, of patches that just touch.
  std::optional<double> stride_um;
  /// Targets, or "all", to write for QuPath as measurements on tiles. Each slide gets a GeoJSON
  /// file in a folder beside the output, with the extension ".qupath".
  Names qupath;
  SlideOptions slides;
  ComputeOptions compute;
  InputOptions input;
  RunOptions run;
};

struct SlideSummary {
  std::string slide;
  int64_t patches = 0;
  /// The share of its patches that are out of the training distribution. Above 0.25 the predictions
  /// are doubtful.
  double unfamiliar_share = 0;
  /// For each target, an estimate of its mean over the slide. It is NaN unless such estimates held
  /// for held-out training donors, and most of the slide is familiar.
  std::vector<double> means;
  /// Why means are missing; empty if none is.
  std::string note;
};

struct HistologyPredictResults {
  /// What the model predicts. If it has several tables, each name begins with its table's key.
  Names targets;
  /// In the same order.
  std::vector<TargetRecord> records;
  /// In the order of the inputs.
  std::vector<SlideSummary> slides;
  /// obsm["<table>_pred"] has the predictions. obs["novelty"] is a patch's distance from the
  /// training patches, and obs["unfamiliar"] is true where that is above 1. The rows and other
  /// columns are as for `histology_features`.
  RowAnnotations annotations;
};

/// Predicts a model's targets for each patch of H&E. The values compare places within a slide.
/// To compare slides, use `SlideSummary::means`.
///
/// @throws InputError if the model is damaged, if the slides' features would differ from those that
/// it was trained on, or for the reasons that `histology_features` does.
HistologyPredictResults histology_predict(const Inputs& inputs,
                                          const HistologyPredictOptions& options,
                                          const Caller& caller = {});

}  // namespace tissueformer
