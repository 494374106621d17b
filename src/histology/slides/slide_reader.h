#pragma once

#include <memory>
#include <optional>
#include <span>

#include "data/sources/slide_files.h"
#include "histology/encoders/extractor.h"
#include "histology/slides/slide.h"
#include "runtime/text.h"

namespace tissueformer::histology {

/// A section's spots. Without any, a slide gets a grid.
struct SpotPlaces {
  std::span<const Point> points = {};
  /// Empty for bins, which have none.
  Names ids = {};
};

/// Finds the patches of slides, and their features. All its slides must have the same kind of
/// features.
class SlideReader {
 public:
  /// `cache` is as in `SlideOptions`. If spots miss the tissue, a picture of that is written to
  /// `misalignment_picture`.
  SlideReader(FeatureRecipe recipe, nn::Hardware hardware, std::string cache,
              Path misalignment_picture);

  /// `stride_um` is the step of a grid, which is otherwise the width of a patch.
  Slide read(const std::string& name, const SlideFiles& files, const SpotPlaces& spots,
             std::optional<double> stride_um);
  /// As it is for the slides read so far.
  const FeatureRecipe& recipe() const { return recipe_; }
  /// Refuses slides whose features differ from those of `owner`, such as a model.
  void require(const FeatureRecipe& recipe, std::string owner);

 private:
  struct Requirement {
    FeatureRecipe recipe;
    /// The model, or else the first slide.
    std::string owner;
  };

  Slide from_image(const std::string& name, const SlideFiles& files, const SpotPlaces& spots,
                   double stride_um);
  Slide from_patches(const std::string& name, const Path& path, const SpotPlaces& spots);
  Slide from_features(const std::string& name, const SlideFiles& files, const SpotPlaces& spots);
  /// Loads the encoder when it is first needed.
  const Extractor& extractor();
  /// Takes a slide's recipe as that of all, or refuses it.
  void adopt(const FeatureRecipe& recipe, const std::string& name);

  FeatureRecipe recipe_;
  nn::Hardware hardware_;
  std::string cache_;
  Path misalignment_picture_;
  std::unique_ptr<Extractor> extractor_;
  std::optional<Requirement> required_;
};

}  // namespace tissueformer::histology
