// Runs a design for `clbake sim`: simulator uio|serial NODE TRACE
//
// It prints the port's path when it is ready. When its input ends, it prints its cycles, those of them
// that were busy, and its accesses or bytes. The clock stands still while there is nothing to do.

#include <algorithm>
#include <cinttypes>
#include <csignal>

#include "uio.h"
#ifdef PIN_RX
#include "serial.h"
#endif

template <class Port> static void run(Bench &bench, Port port) {
    printf("clbake-sim %s\n", port.path.c_str());
    fflush(stdout);
    auto is_busy = [&] { return bench.is_busy() || port.is_busy(); };
    std::vector<pollfd> fds;
    // Short while the host is talking, so that it gets its answers soon.
    int slice = 1;
    for (;;) {
        fds.assign({{STDIN_FILENO, POLLIN, 0}});
        port.watch(fds);
        bool has_news = poll(fds.data(), fds.size(), is_busy() ? 0 : -1) > 0;
        if (has_news)
            port.serve(&fds[1]);
        if (fds[0].revents)
            break;
        slice = has_news ? 2 : std::min(2 * slice, 512);
        for (int cycle = 0; cycle < slice && is_busy(); cycle++)
            port.tick();
    }
    printf("clbake-sim %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", bench.cycles, bench.busy_cycles, port.traffic());
    bench.design.final();
}

int main(int, char **arguments) {
    // Ctrl-C is for the command. This ends after it, with a whole trace.
    signal(SIGINT, SIG_IGN);
    // Whatever has no reset starts as noise, the same each time.
    Verilated::randReset(2);
    Verilated::randSeed(1);
    Verilated::traceEverOn(VM_TRACE);
    static Bench bench(arguments[3]);
#ifdef PIN_RX
    if (!strcmp(arguments[1], "serial")) {
        run(bench, Serial(bench));
        return 0;
    }
#endif
    run(bench, Uio(bench, arguments[2]));
}
