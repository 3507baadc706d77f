// The three things that only the hardware can supply. clbake works out the other ids from these.

#define REGISTER(number) ({ size_t value; __asm("csrr %0, " #number : "=r"(value)); value; })

size_t __clbake_local_id(uint dim) { return dim == 0 ? REGISTER(0xcc0) : dim == 1 ? REGISTER(0xcc1) : REGISTER(0xcc2); }

size_t __clbake_group_id(uint dim) { return dim == 0 ? REGISTER(0xcc3) : dim == 1 ? REGISTER(0xcc4) : REGISTER(0xcc5); }

void __clbake_barrier(void) { __asm volatile("ecall" ::: "memory"); }
