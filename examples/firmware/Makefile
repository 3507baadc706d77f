# make EXAMPLE=sensor-filter BOARD=cortex-m4f run
# The boards are cortex-m4f, cortex-m7, rv32 and linux.

EXAMPLE = sensor-filter
BOARD = cortex-m4f
CLBAKE = clbake
CFLAGS = -Os -Wall -Werror
OUT = build/$(notdir $(EXAMPLE))-$(BOARD)

cortex-m4f_BAKE = --target thumbv7em-none-eabihf
cortex-m4f_CC = --target=thumbv7em-unknown-none-eabihf -mcpu=cortex-m4
cortex-m4f_QEMU = qemu-system-arm -M mps2-an386
cortex-m7_BAKE = --target thumbv7em-none-eabihf --device cortex-m7
cortex-m7_CC = --target=thumbv7em-unknown-none-eabihf -mcpu=cortex-m7
cortex-m7_QEMU = qemu-system-arm -M mps2-an500
rv32_BAKE = --target riscv32imac-unknown-none-elf
rv32_CC = --target=riscv32-unknown-none-elf -march=rv32imac_zicsr_zifencei
rv32_QEMU = qemu-system-riscv32 -M virt -smp 4 -bios none

PORT = $(patsubst cortex-m%,cortex-m,$(BOARD))
ifeq ($(BOARD),linux)
LINK = $(CC)
else
LINK = clang-22 $($(BOARD)_CC) -ffreestanding -nostdlib -fuse-ld=lld -Lboard -T $(PORT).ld
RUN = $($(BOARD)_QEMU) -display none -semihosting -kernel
endif

$(OUT)/image.bin: $(OUT)/image.elf
	llvm-objcopy-22 -O binary $< $@

$(OUT)/image.elf: $(EXAMPLE)/main.c example.h $(wildcard board/*) $(OUT)/libkernels.a
	$(LINK) $(CFLAGS) -ffunction-sections -fdata-sections -Wl,--gc-sections -I. -I$(OUT)/include \
		$< board/$(PORT).c $(OUT)/libkernels.a -o $@

$(OUT)/libkernels.a:
	$(CLBAKE) build --manifest $(EXAMPLE)/clbake.toml $($(BOARD)_BAKE) $(BAKEFLAGS) -o $(OUT)

.PHONY: run
run: $(OUT)/image.elf
	$(RUN) $<

-include $(OUT)/kernels.d
