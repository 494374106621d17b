#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace tissueformer {

/// Keeps keys in the order written, since people read most of our JSON.
using Json = nlohmann::ordered_json;

/// Users' names need not be valid UTF-8, and must not stop a run when they are not.
inline std::string to_text(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// Such as `seed is 1, not 0; targets/x is "a", not absent`. Empty if the two objects are equal.
std::string differences(const Json& given, const Json& wanted);

}  // namespace tissueformer
