#pragma once

#include "nn/model_store.h"

namespace tissueformer::histology {

/// The format that is written. To change it, raise this and add a step to slide_migrations.cpp.
inline constexpr int kSlideModelVersion = 2;

/// Upgrades a stored model of H&E to that format.
void migrate_slide_model(int stored_version, Json& config, nn::TensorFile& weights);

}  // namespace tissueformer::histology
