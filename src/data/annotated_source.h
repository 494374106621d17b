#pragma once

#include <memory>
#include <string>
#include <vector>

#include "data/source.h"

namespace tissueformer {

/// A source with columns from another file. A column that they replace stays, as `<name>_original`.
class AnnotatedSource final : public Source {
 public:
  struct Additions {
    Table obs = {};
    /// Becomes obsm["spatial"], unless there is one.
    Table positions = {};
    std::vector<Path> files = {};
    /// Replaces the source's own, unless it is empty.
    SlideFiles slide = {};
  };

  AnnotatedSource(std::shared_ptr<const Source> inner, Additions additions);

  std::string name() const override { return inner_->name(); }
  std::string format() const override { return inner_->format(); }
  std::vector<Path> files() const override;
  const Source& origin() const override { return inner_->origin(); }
  bool in_microns() const override { return inner_->in_microns(); }
  SlideFiles slide() const override {
    return additions_.slide.empty() ? inner_->slide() : additions_.slide;
  }
  int64_t row_count() const override { return inner_->row_count(); }
  Names row_names() const override { return inner_->row_names(); }
  Names matrix_keys() const override { return inner_->matrix_keys(); }
  Matrix matrix(const std::string& key, std::span<const int64_t> rows) const override {
    return inner_->matrix(key, rows);
  }
  Table genes(const std::string& matrix_key) const override { return inner_->genes(matrix_key); }
  Names obs_keys() const override;
  Column obs(const std::string& key) const override;
  Names obsm_keys() const override;
  Table obsm(const std::string& key) const override;
  Json uns(const std::string& key) const override { return inner_->uns(key); }

 private:
  std::shared_ptr<const Source> inner_;
  Additions additions_;
};

}  // namespace tissueformer
