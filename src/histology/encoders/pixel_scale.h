#pragma once

#include "histology/encoders/known_encoders.h"
#include "nn/hub/hub.h"
#include "runtime/json.h"

namespace tissueformer::histology {

/// What is known of the encoder by its name or that in its configuration; null if nothing is.
const KnownEncoder* recognise_encoder(const nn::ModelFiles& files, const Json& config);

/// What the encoder's files state, else what is known of it by name. Refuses if neither says.
PixelScale read_pixel_scale(const nn::ModelFiles& files, const Json& config);

}  // namespace tissueformer::histology
