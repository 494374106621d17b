#include "formats/node.h"

#include "runtime/error.h"

namespace tissueformer {

NodePtr Node::at(const std::string& name) const {
  NodePtr child = find(name);
  if (!child) refuse("'{}' lacks its element '{}'", path(), name);
  return child;
}

int64_t Node::length() const {
  const Shape sizes = shape();
  return sizes.empty() ? 1 : sizes.front();
}

std::string Node::text_attribute(const std::string& name) const {
  Json value = attribute(name);
  // R writes a single string as an array of one.
  if (value.is_array() && value.size() == 1) value = Json(value.front());
  return value.is_string() ? value.get<std::string>() : "";
}

}  // namespace tissueformer
