# `make` sets up an environment in .conda and builds build/bin/tissueformer and the Python package.

ENV := $(CURDIR)/.conda
RUN := PATH="$(ENV)/bin:$$PATH"
TISSUEFORMER := build/bin/tissueformer
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CODE = $(shell find src python tests/cpp -name '*.cpp' -o -name '*.h')

.PHONY: all demo test lint format reference clean
.DELETE_ON_ERROR:

all: build/build.ninja
	$(RUN) cmake --build build -j $(JOBS)

.conda/.ready: environment.yml
	scripts/create-environment "$(ENV)"
	touch $@

build/build.ninja: .conda/.ready
	$(RUN) cmake -S . -B build -G Ninja -DCMAKE_PREFIX_PATH="$(ENV)" -DCMAKE_C_COMPILER=cc \
	  -DCMAKE_CXX_COMPILER=c++ -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DTISSUEFORMER_TESTS=ON \
	  -DPython_EXECUTABLE="$(ENV)/bin/python"
