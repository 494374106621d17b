#pragma once

#include <string>

#include "cells/model.h"
#include "nn/hardware.h"
#include "runtime/files.h"
#include "runtime/json.h"

namespace tissueformer {

struct StoredModel {
  Model model;
  /// The obs column that it was trained on.
  std::string label;
  /// How it was made. Nothing reads this but people.
  Json training;
};

/// Writes config.json and model.safetensors into an existing folder.
void save_model(const StoredModel& stored, const Path& folder);

/// Refuses a damaged folder, and one of a later format.
StoredModel load_model(const Path& folder, const Hardware& hardware);

/// Refuses a folder in which saving would replace files that are not one of our models.
void check_model_destination(const Path& folder);

}  // namespace tissueformer
