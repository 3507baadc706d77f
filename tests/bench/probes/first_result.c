/* The smallest useful program. Prints a line once it has its result, then its peak memory in KiB. */
#include "probe.h"

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    open_device(argv[1]);
    launch(NULL);
    require_launches(1);
    puts("result");
    fflush(stdout);

    /* Not getrusage, whose peak includes the process that started this one. */
    FILE *status = fopen("/proc/self/status", "r");
    REQUIRE(status);
    char line[256];
    long kibibytes;
    while (fgets(line, sizeof line, status))
        if (sscanf(line, "VmHWM: %ld", &kibibytes) == 1)
            printf("%ld\n", kibibytes);
    return 0;
}
