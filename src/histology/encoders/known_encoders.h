#pragma once

#include <array>
#include <string>

#include "tissueformer/histology_features.h"

namespace tissueformer::histology {

/// An encoder takes (x - mean) / deviation of each channel x, which runs from 0 to 1.
struct PixelScale {
  std::array<float, 3> mean;
  std::array<float, 3> deviation;
};

inline constexpr PixelScale kImageNetScale = {.mean = {0.485F, 0.456F, 0.406F},
                                              .deviation = {0.229F, 0.224F, 0.225F}};

/// What an encoder's own files may not say.
struct KnownEncoder {
  /// On the hub.
  const char* name;
  PixelScale pixel_scale;
  PatchPooling pooling;
  const char* licence;
  /// The hub gives it only to those who have accepted its terms.
  bool is_gated = false;
};

/// By its name on the hub, or by a folder that is named as the model or lies in its part of the
/// hub's cache. Null if it is not known.
const KnownEncoder* find_known_encoder(const std::string& name_or_folder);

}  // namespace tissueformer::histology
