/* machine.h has the memory map. */
MEMORY {
    program : ORIGIN = 0x1000, LENGTH = 0x7f000
    local : ORIGIN = 0x80000, LENGTH = 0x10000
}

SECTIONS {
    .text : { *(.text .text.* .rodata .rodata.* .srodata .srodata.* .data .data.* .sdata .sdata.*) } > program
    .local (NOLOAD) : {
        *(.bss .bss.* .sbss .sbss.*)
        . = ALIGN(128);
        __clbake_local_arguments = .;
    } > local
    /DISCARD/ : { *(.eh_frame) }
}
