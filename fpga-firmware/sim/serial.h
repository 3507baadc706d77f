// A pseudo-terminal wired to the design's UART pins, bit by bit.
#pragma once
#include <fcntl.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <deque>
#include <string>
#include <vector>

#include "bench.h"

class Serial {
  public:
    std::string path;

    explicit Serial(Bench &bench) : bench(bench), master(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK)) {
        if (master < 0 || grantpt(master) || unlockpt(master))
            fail("/dev/ptmx");
        path = ptsname(master);
        // Held open, so that the line stays up between programs, and raw, so that it never echoes.
        int line = open(path.c_str(), O_RDWR | O_NOCTTY);
        termios mode;
        tcgetattr(line, &mode);
        cfmakeraw(&mode);
        tcsetattr(line, TCSANOW, &mode);
    }

    void watch(std::vector<pollfd> &fds) {
        // What the terminal has no room for is lost, as on a wire.
        if (!from_design.empty())
            (void)!write(master, from_design.data(), from_design.size());
        from_design.clear();
        fds.push_back({master, POLLIN, 0});
    }

    void serve(const pollfd *) {
        uint8_t bytes[4096];
        ssize_t count = read(master, bytes, sizeof bytes);
        for (ssize_t index = 0; index < count; index++, carried++)
            for (int bit = 0; bit < BITS_PER_BYTE; bit++)
                levels.insert(levels.end(), CYCLES_PER_BIT, (0x200 | bytes[index] << 1) >> bit & 1);
    }

    bool is_busy() const { return !levels.empty() || bench.cycles - last_activity < LONGEST_SILENCE; }

    void tick() {
        if (!levels.empty()) {
            bench.design.PIN_RX = levels.front();
            levels.pop_front();
            last_activity = bench.cycles;
        }
        bench.tick();
        if (elapsed == 0 && bench.design.PIN_TX)
            return;
        if (elapsed++ % CYCLES_PER_BIT == CYCLES_PER_BIT / 2)
            sampled = sampled >> 1 | bench.design.PIN_TX << (BITS_PER_BYTE - 1);
        last_activity = bench.cycles;
        if (elapsed == BITS_PER_BYTE * CYCLES_PER_BIT) {
            from_design.push_back(sampled >> 1);
            elapsed = 0, carried++;
        }
    }

    uint64_t traffic() const { return carried; }

  private:
    // With the start and stop bits.
    static constexpr int BITS_PER_BYTE = 10;
    // Cycles from a request's end to its answer, in which the design does up to 256 writes.
    static constexpr int LONGEST_SILENCE = 8192;

    Bench &bench;
    int master;
    std::deque<bool> levels;
    std::string from_design;
    uint64_t last_activity = 0, carried = 0;
    unsigned elapsed = 0, sampled = 0;
};
