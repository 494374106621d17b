#pragma once

#include <vector>

#include "data/polygons.h"
#include "runtime/files.h"

namespace tissueformer {

/// The polygons that have a QuPath classification or a name. Detected cells and tiles are left out.
std::vector<Region> read_geojson(const Path& path);

}  // namespace tissueformer
