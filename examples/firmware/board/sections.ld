ENTRY(reset)

SECTIONS {
    .text : { KEEP(*(.start)) *(.text .text.*) } > FLASH
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) } > FLASH
    /* The runtime finds bundles by this section's bounds, so it must keep its name. */
    clbake_bundles : { KEEP(*(clbake_bundles)) } > FLASH

    /* For `code-section = ".fast_code"`. On a real chip, this is tightly coupled memory. */
    .fast_code : ALIGN(16) { fast_code_start = .; *(.fast_code) fast_code_end = .; } > RAM AT > FLASH
    fast_code_image = LOADADDR(.fast_code);
    .data : ALIGN(8) { data_start = .; *(.data .data.* .sdata .sdata.*) data_end = .; } > RAM AT > FLASH
    data_image = LOADADDR(.data);
    .bss (NOLOAD) : { bss_start = .; *(.bss .bss.* .sbss .sbss.*) bss_end = .; } > RAM

    stack_top = ORIGIN(RAM) + LENGTH(RAM);
    heap_start = bss_end;
    heap_end = stack_top - 256K;

    /DISCARD/ : { *(.ARM.exidx .ARM.exidx.* .eh_frame) }
}
