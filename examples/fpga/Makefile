# `make run` bakes the example for the CPU and the overlay, and runs it against the overlay's RTL.

CLBAKE = clbake
CPU = $(subst _,-,$(shell uname -m))
DEVICE = with-dot4.toml
BUILD = build

.PHONY: run
run:
	"$(CLBAKE)" build classify.cl --device $(CPU) --device "$(DEVICE)" -o "$(BUILD)"
	$(CC) -Wall -Werror -I"$(BUILD)/include" classify.c "$(BUILD)/libkernels.a" -o "$(BUILD)/classify"
	"$(CLBAKE)" sim --device "$(DEVICE)" -- "$(BUILD)/classify"
