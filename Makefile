# A thin front for CMake; docs/install.md has the details.
#
#   make, make kmeans       build the programs, or the lab's alone; no root and no network
#   make demo, test, lint   install what is missing first, unless INSTALL=no
#   make sanitize           the CPU tests under ASan and UBSan
#   make lint SINCE=commit  give clang-tidy only what has changed since then
#   make package            a tarball and a .deb, for every GPU
#   make submission         pack the archive for the lab's autograder

BUILD = build
CMAKE_FLAGS ?=
CTEST_FLAGS ?=
JOBS ?= $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
INSTALL ?= yes

MAKEFLAGS += --no-print-directory

# The shell picks it, since the set-up may have just made .venv.
python = $$([ -z "$$VIRTUAL_ENV" ] && ls "$(CURDIR)/.venv/bin/python" 2>/dev/null || \
            python3 -c 'import sys; print(sys.executable)')

configure = cmake -S . -B $(BUILD) -DKEYMEANS_QUICK=OFF
compile = cmake --build $(BUILD) --parallel $(JOBS)

.PHONY: all kmeans demo test sanitize lint package submission clean
.PHONY: everything sanitized-build configure-programs configure-everything
.NOTPARALLEL:

all: configure-programs
	$(compile)

kmeans: configure-programs
	$(compile) --target kmeans

# The first build is a quick one. After any other, the demo takes the folder as it is.
demo: setup-build
	cmake -S . -B $(BUILD) $(if $(wildcard $(BUILD)/bin/*),,-DKEYMEANS_QUICK=ON) $(CMAKE_FLAGS)
	$(compile) --target keymeans_cli
	$(BUILD)/bin/keymeans fit inputs/random-n2048-d16-c16.txt -k 16
	@printf '\nThis built $(BUILD)/bin/keymeans. `make` adds the other programs, the libraries,\n'
	@printf 'the lessons, the thrust engine and, with nvcc, the GPU engines.\n'

test: everything
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel $(JOBS) $(CTEST_FLAGS)

# Python cannot load a sanitized module, and the sanitizers cannot see into a GPU.
sanitized = BUILD=$(BUILD)-sanitize CMAKE_FLAGS="-DKEYMEANS_SANITIZE=ON -DKEYMEANS_CUDA=OFF \
            -DKEYMEANS_PYTHON=OFF $(CMAKE_FLAGS)"

sanitize:
	$(MAKE) test $(sanitized)

everything: setup-test configure-everything
	$(compile)

lint: setup-lint configure-everything
	@scripts/lint.sh $(BUILD) "$(python)" $(JOBS) $(SINCE)

sanitized-build:
	$(MAKE) everything $(sanitized)

package:
	$(MAKE) BUILD=$(BUILD)-package CMAKE_FLAGS="-DKEYMEANS_GPUS=all -DKEYMEANS_DEMOS=OFF $(CMAKE_FLAGS)"
	cd $(BUILD)-package && cpack

submission:
	scripts/submission.sh

clean:
	rm -rf $(BUILD)

setup-%:
	@[ "$(INSTALL)" = no ] || scripts/setup.sh $*

configure-programs:
	$(configure) -DKEYMEANS_TESTS=OFF -DKEYMEANS_BENCH=OFF -DKEYMEANS_PYTHON=OFF $(CMAKE_FLAGS)

configure-everything:
	@$(configure) -DKEYMEANS_TESTS=ON -DKEYMEANS_BENCH=ON -DKEYMEANS_PYTHON=ON \
	    -DPython3_EXECUTABLE="$(python)" $(CMAKE_FLAGS)
