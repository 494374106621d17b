#pragma once

#include <optional>

#include "data/memory_source.h"
#include "runtime/files.h"

namespace tissueformer {

/// The output folder of Cell Ranger, Visium, Visium HD, Xenium, MERSCOPE or CosMx; nothing if it is
/// none of them. `bin_um` chooses among Visium HD's bins.
std::optional<MemorySource::Content> read_instrument_folder(const Path& folder,
                                                            std::optional<double> bin_um);

/// One of Space Ranger's scale factors, such as "microns_per_pixel", if all the source's libraries
/// agree on it.
std::optional<double> scale_factor(const Source& source, const std::string& name);

}  // namespace tissueformer
