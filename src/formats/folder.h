#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "runtime/files.h"

namespace tissueformer {

using MemberNames = std::initializer_list<std::string_view>;

/// The entry of a folder with the first of these lower-case names that any has. It may have a
/// prefix, as runs and archives give them, and may be gzipped. Refuses two that fit alike.
std::optional<Path> find_member(const Path& folder, MemberNames names);

/// As `find_member`, but refuses a folder without one.
Path member(const Path& folder, MemberNames names);

}  // namespace tissueformer
