#pragma once

#include <optional>

#include "data/memory_source.h"
#include "runtime/files.h"

namespace tissueformer {

/// The output folder of Cell Ranger, Visium, Visium HD, Xenium, MERSCOPE or CosMx; nothing if it is
/// none of them. `bin_um` chooses among Visium HD's bins.
std::optional<MemorySource::Content> read_instrument_folder(const Path& folder,
                                                            std::optional<double> bin_um);

}  // namespace tissueformer
