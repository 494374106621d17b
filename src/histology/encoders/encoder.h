#pragma once

#include <string>

#include "histology/encoders/architecture.h"
#include "histology/encoders/feature_recipe.h"
#include "histology/encoders/pixel_scale.h"

namespace tissueformer::histology {

/// A pretrained network that turns patches into features.
struct Encoder {
  /// Loads `recipe.encoder`, a folder or hub name in transformers' or timm's layout. Refuses one
  /// whose architecture is not in the registry.
  static Encoder load(const FeatureRecipe& recipe, const nn::Hardware& hardware);

  EncoderNetwork network;
  at::Device device = at::kCPU;
  PixelScale pixel_scale = kImageNetScale;
  std::string licence;

  // Both cover the weights and the pixel scale.
  /// The XXH3 hash, by which the cache knows the encoder.
  std::string hash;
  /// The CRC-32, by which the formats of models and checkpoints name it.
  std::string stored_crc;
};

}  // namespace tissueformer::histology
