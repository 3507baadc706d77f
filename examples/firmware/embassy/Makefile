# `cargo run --release` is enough to try this example. These targets also keep this machine's paths
# out of the image, and build Rust's library from source where rustup has not installed it.

TARGET = thumbv7em-none-eabihf
CARGO_HOME ?= $(HOME)/.cargo
CARGO_TARGET_DIR ?= target
FLAGS = --release --config 'target.$(TARGET).rustflags = ["--remap-path-prefix=$(CARGO_HOME)=/cargo"]'

ifeq ($(wildcard $(shell rustc --print target-libdir --target $(TARGET))),)
RUST_SRC_PATH ?= $(shell rustc --print sysroot)/lib/rustlib/src/rust/library
CARGO = RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT='$(RUST_SRC_PATH)' cargo
FLAGS += -Zbuild-std=core
else
CARGO = cargo
endif

.PHONY: image.bin run

image.bin:
	$(CARGO) build $(FLAGS)
	llvm-objcopy-22 -O binary $(CARGO_TARGET_DIR)/$(TARGET)/release/sensor-filter $@

run:
	$(CARGO) run $(FLAGS)
