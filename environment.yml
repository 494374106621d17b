name: tissueformer
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Build
  - cxx-compiler
  - cmake
  - ninja
  - ccache
  - pkg-config
  # Libraries
  - pytorch=2.14.1=cpu*
  - onednn
  - libhwy
  - mimalloc
  - hdf5
  - hdf5plugin
  - highfive
  - libdeflate
  - liblzf
  - cairo
  - fonts-conda-forge
  - cli11
  - nlohmann_json
  - openssl
  - tomlplusplus
  - nanoflann
  - eigen
  # Python package
  - python=3.13
  - nanobind
  - scikit-build-core
  - anndata
  - matplotlib-base
  # Tests and checks
  - gtest
  - clang-22
  - clang-tools=22
  - ruff
  - mypy
  - pytest
  - scanpy
  - scikit-learn
  - transformers
  - selenium
