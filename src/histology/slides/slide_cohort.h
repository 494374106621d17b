#pragma once

#include <optional>
#include <vector>

#include "histology/slides/slide_reader.h"
#include "pathways/spots/spot_input.h"

namespace tissueformer::histology {

struct CohortSettings {
  SlideOptions slides;
  ReadOptions reading;
  SpotOptions spots = {};
  nn::Hardware hardware;
  /// The run's output. A picture of spots that miss their tissue goes beside it.
  std::string output;
  /// If a model is applied, the slides must have features like its own.
  const FeatureRecipe* model_recipe = nullptr;
  /// If set, every slide gets a grid with this step, in place of any spots.
  std::optional<double> stride_um = {};
};

/// A run's inputs as slides, one each: all with spots, or all H&E alone.
class SlideCohort {
 public:
  SlideCohort(Sources sources, CohortSettings settings);

  int64_t size() const { return std::ssize(sources_); }
  bool has_spots() const { return spots_ && !settings_.stride_um; }
  /// Refuses if there are none.
  pathways::SpotInput& spots();
  /// The inputs before any pooling. Refuses if there are no spots.
  const Dataset& unpooled();
  const FeatureRecipe& recipe() const { return reader_.recipe(); }

  Slide read(int64_t input);
  /// Reads every slide, and refuses one that is given twice.
  std::vector<Slide> read_for_training();
  /// The flagged ones among those, with their rows and donors.
  std::vector<TrainingSlide> training_slides(std::span<const Slide> slides,
                                             const std::vector<bool>& flags);

  /// For each of a slide's patches, the row of its spot.
  Rows spot_rows(int64_t input, const Slide& slide);
  /// Their names; empty for bins.
  Names spot_ids(int64_t input, const Slide& slide);
  /// For each input, its value of a column, which must be the same throughout it.
  Factor by_input(const Factor& of_rows, const std::string& column);
  /// For each input, its donor; nothing if none is named.
  std::optional<Factor> donors();

 private:
  SpotPlaces places(int64_t input);
  SlideFiles files(int64_t input);

  Sources sources_;
  CohortSettings settings_;
  SlideReader reader_;
  std::optional<pathways::SpotInput> spots_;
  Names names_;
};

}  // namespace tissueformer::histology
