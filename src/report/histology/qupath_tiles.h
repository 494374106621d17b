#pragma once

#include <span>

#include "histology/slides/slide.h"
#include "runtime/files.h"
#include "tissueformer/histology_train.h"

namespace tissueformer::report {

/// Writes GeoJSON that QuPath 0.4 and later import as tiles, with a measurement for each of these
/// columns of `values`, and one for the novelty. Refuses a slide whose patches have no places.
void write_qupath_tiles(const Path& file, const histology::Slide& slide, const FloatMatrix& values,
                        std::span<const double> novelty, std::span<const TargetRecord> records,
                        const Rows& columns);

/// Whether that function wrote this file.
bool is_qupath_tiles(const Path& file);

}  // namespace tissueformer::report
