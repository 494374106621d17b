#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace tissueformer {

/// Where, and in what precision, a model runs.
struct Hardware {
  /// "cpu", "cuda" or "cuda:N".
  std::string device = "cpu";
  /// Transformer blocks compute in bf16, not fp32.
  bool bf16 = false;
};

/// Resolves "auto" in either, and refuses what this build or machine lacks.
Hardware choose_hardware(const std::string& device, const std::string& precision);

/// Sets LibTorch's thread count, allocator and modes for a run, then restores them: a Python
/// program shares them with its own torch.
class ComputeScope {
 public:
  /// Without a count, keeps the present one, which is all cores unless OMP_NUM_THREADS is set.
  explicit ComputeScope(std::optional<int64_t> threads);
  ComputeScope(const ComputeScope&) = delete;
  ComputeScope& operator=(const ComputeScope&) = delete;
  ~ComputeScope();

 private:
  struct Previous;
  std::unique_ptr<Previous> previous_;
};

}  // namespace tissueformer
