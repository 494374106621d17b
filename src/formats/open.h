#pragma once

#include <memory>

#include "data/source.h"
#include "runtime/files.h"

namespace tissueformer {

/// Opens an input, recognising its format from its content.
std::shared_ptr<const Source> open_source(const Path& path);

}  // namespace tissueformer
