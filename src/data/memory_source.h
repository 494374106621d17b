#pragma once

#include <map>
#include <string>
#include <utility>

#include "data/source.h"

namespace tissueformer {

/// Cells that are held in memory, with one matrix.
class MemorySource final : public Source {
 public:
  struct Content {
    std::string name;
    std::string format;
    Names row_names;
    Matrix matrix;
    /// The first column is the index.
    Table var;
    Table obs = {};
    std::map<std::string, Table> obsm = {};
  };

  explicit MemorySource(Content content) : content_(std::move(content)) {}

  std::string name() const override { return content_.name; }
  std::string format() const override { return content_.format; }
  int64_t row_count() const override { return content_.matrix.rows(); }
  Names row_names() const override { return content_.row_names; }
  Names matrix_keys() const override { return {"X"}; }
  Matrix matrix(const std::string& /*key*/, std::span<const int64_t> rows) const override {
    return content_.matrix.select(rows);
  }
  Table genes(const std::string& /*matrix_key*/) const override { return content_.var; }
  Names obs_keys() const override;
  Column obs(const std::string& key) const override;
  Names obsm_keys() const override;
  Table obsm(const std::string& key) const override { return content_.obsm.at(key); }

 private:
  Content content_;
};

}  // namespace tissueformer
