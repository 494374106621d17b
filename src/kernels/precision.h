#pragma once

namespace tissueformer::kernels {

/// What transformer blocks compute in. With neither, it is fp32.
struct Precision {
  bool bf16 = false;
  /// Products with weights take 8-bit operands. The residual stream then stays in fp32, so that
  /// its rounding does not add to theirs.
  bool int8 = false;

  const char* name() const { return int8 ? "int8" : bf16 ? "bf16" : "fp32"; }
};

}  // namespace tissueformer::kernels
