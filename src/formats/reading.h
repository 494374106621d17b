#pragma once

#include <string>
#include <type_traits>

#include "runtime/error.h"

namespace tissueformer {

/// Runs `read`, and completes any complaint of a low-level reader with the file and a remedy.
template <class Read>
std::invoke_result_t<Read> reading(const std::string& file, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    if (std::string_view(error.what()).starts_with(file)) throw;
    refuse("{}: {}. Copy or export the file again.", file, error.what());
  }
}

}  // namespace tissueformer
