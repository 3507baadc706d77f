// The design on a test bench: its clock, its reset, and a master for its AXI4-Lite port.
#pragma once
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "Design.h"
// clbake writes this, with a PIN_ macro for each port that the design has.
#include "pins.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

[[noreturn]] inline void fail(const char *what) {
    perror(what);
    exit(1);
}

class Bench {
  public:
    Design design;
    uint64_t cycles = 0, busy_cycles = 0, accesses = 0;

    explicit Bench(const char *trace_path) {
#if VM_TRACE
        design.trace(&trace, 99);
        trace.open(trace_path);
        if (!trace.isOpen())
            fail(trace_path);
#endif
        design.PIN_AWVALID = design.PIN_WVALID = design.PIN_ARVALID = 0;
        design.PIN_BREADY = design.PIN_RREADY = 1;
        design.PIN_WSTRB = 0xf;
#ifdef PIN_RX
        design.PIN_RX = 1;
#endif
        design.PIN_RESET_N = 0;
        for (int cycle = 0; cycle < 16; cycle++)
            tick();
        design.PIN_RESET_N = 1;
        for (int cycle = 0; cycle < 4; cycle++)
            tick();
        busy_cycles = 0;
    }

    void tick() {
        fall();
        rise();
    }

    // Whether the design has work in hand. One that cannot say counts as busy for a while after each access.
    bool is_busy() const {
#ifdef PIN_BUSY
        return design.PIN_BUSY || cycles - last_access < 8;
#else
        return cycles - last_access < (has_interrupt() ? 8 : 20000);
#endif
    }

    bool has_interrupt() const {
#ifdef PIN_INTERRUPT
        return design.PIN_INTERRUPT;
#else
        return false;
#endif
    }

    uint32_t load(uint32_t offset) {
        design.PIN_ARADDR = offset & ADDRESS_MASK;
        design.PIN_ARVALID = 1;
        return transact(offset, design.PIN_RVALID);
    }

    void store(uint32_t offset, uint32_t value) {
        design.PIN_AWADDR = offset & ADDRESS_MASK;
        design.PIN_WDATA = value;
        design.PIN_AWVALID = design.PIN_WVALID = 1;
        transact(offset, design.PIN_BVALID);
    }

  private:
    uint64_t last_access = 0;
#if VM_TRACE
    VerilatedVcdC trace;
#endif

    void edge(int level) {
        design.PIN_CLOCK = level;
        design.eval();
#if VM_TRACE
        trace.dump(2 * cycles + level);
#endif
    }

    void fall() { edge(0); }

    void rise() {
        edge(1);
        cycles++;
#ifdef PIN_BUSY
        busy_cycles += design.PIN_BUSY;
#endif
    }

    uint32_t transact(uint32_t offset, const uint8_t &answered) {
        accesses++;
        for (int cycle = 0; cycle < 1000000; cycle++) {
            fall();
            bool took_address = design.PIN_AWREADY, took_data = design.PIN_WREADY, took_read = design.PIN_ARREADY;
            bool is_over = answered;
            uint32_t word = design.PIN_RDATA;
            rise();
            design.PIN_AWVALID &= !took_address;
            design.PIN_WVALID &= !took_data;
            design.PIN_ARVALID &= !took_read;
            last_access = cycles;
            if (is_over)
                return word;
        }
        fprintf(stderr, "clbake sim: the design did not answer an access to 0x%x in a million cycles\n", offset);
        exit(1);
    }
};
