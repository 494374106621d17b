#pragma once

#include <Eigen/Core>

#include <memory>
#include <optional>
#include <string>

#include "data/float_matrix.h"
#include "histology/encoders/feature_recipe.h"
#include "histology/encoders/patches.h"
#include "nn/hardware.h"

namespace tissueformer::histology {

struct Encoder;

/// A row for each patch.
struct PatchFeatures {
  FloatMatrix encoded;
  /// `colour_statistics` and `sharpness` of the patch as it was scanned.
  FloatMatrix colours;
  Eigen::VectorXf sharpness;
  /// Those statistics after the correction of the stain.
  FloatMatrix corrected_colours;
};

/// Runs an encoder over slides, and caches its output as it goes. A run that is repeated, or was
/// killed, computes only what is not there yet.
class Extractor {
 public:
  /// `cache` is as in `SlideOptions`.
  Extractor(FeatureRecipe recipe, const nn::Hardware& hardware, const std::string& cache);
  Extractor(const Extractor&) = delete;
  Extractor& operator=(const Extractor&) = delete;
  ~Extractor();

  /// With the encoder's signature and licence.
  const FeatureRecipe& recipe() const { return recipe_; }
  /// The processes of an MPI job share the work, and only the one that writes gets the features.
  PatchFeatures extract(const PatchSource& patches) const;

 private:
  FeatureRecipe recipe_;
  std::unique_ptr<const Encoder> encoder_;
  std::string precision_;
  std::optional<Path> cache_root_;
};

}  // namespace tissueformer::histology
