#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "commands/run.h"
#include "histology/slides/slide_cohort.h"

namespace tissueformer::commands {

/// Declares a folder beside the output, in which `is_ours` knows an earlier run's files.
void declare_side_folder(const Path& folder, bool (*is_ours)(const Path&));
/// Has `write` fill it. It is not made if it would be empty.
void write_side_folder(const Path& destination, const std::function<void(const Path&)>& write);

/// Results for patches, written to the rows of the inputs' spots or, for H&E alone, to a row for
/// each patch.
class SlideResults {
 public:
  /// As `Run::check_results`, and also declares the folder of overlays beside the output.
  static void declare(const std::string& output, const Run& run);

  SlideResults(histology::SlideCohort& cohort, std::span<const histology::Slide> slides,
               const std::string& output, const Run& run);

  /// `values` gives a slide's matrix, with a row a patch. Unnamed columns make a plain array.
  void add_matrix(const std::string& key, const Names& columns,
                  const std::function<FloatMatrix(size_t slide)>& values);
  /// The column has a row for each patch, slide after slide.
  void add_column(const std::string& key, const Column& of_patches);
  /// Stores the run's record, and writes the overlays.
  void commit(const Json& record);

 private:
  void open_for_patches(const Run& run);
  void open_for_spots(histology::SlideCohort& cohort, const Run& run);

  std::span<const histology::Slide> slides_;
  std::string output_name_;
  std::shared_ptr<Annotations> output_;
  /// For each row of the output, its patch among those of all the slides, or -1.
  Rows patch_of_row_;
  /// For each slide, and then their end.
  Rows first_rows_ = {0};
  Rows first_patches_ = {0};
};

}  // namespace tissueformer::commands
