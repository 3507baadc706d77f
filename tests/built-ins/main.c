// usage: host SUITE WIDTH STRIDE                    print the suite's source
//        host SUITE WIDTH STRIDE SAMPLES OPTIONS    run it, and print each real function's worst error

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "suite.h"

enum { REPORTED_FAILURES = 60 };

int width, stride;
const char *suffix;
size_t samples;
bool may_flush;
static size_t checks, failures;

bool expect(bool passed, const char *format, ...) {
    checks++;
    if (!passed && ++failures <= REPORTED_FAILURES) {
        va_list arguments;
        va_start(arguments, format);
        vfprintf(stderr, format, arguments);
        va_end(arguments);
        fputc('\n', stderr);
    }
    return passed;
}

char *text(const char *format, ...) {
    char *result;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&result, format, arguments) < 0)
        abort();
    va_end(arguments);
    return result;
}

static char *source_of(const Suite *suite) {
    char *source;
    size_t length;
    FILE *stream = open_memstream(&source, &length);
    fputs("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n", stream);
    suite->write_source(stream);
    fclose(stream);
    return source;
}

int main(int count, char **arguments) {
    const Suite *suites[] = {&math_suite,   &integer_suite, &conversion_suite, &geometry_suite,
                             &memory_suite, &image_suite,   &version3_suite};
    for (size_t i = 0; (count == 4 || count == 6) && i < LENGTH(suites); i++) {
        if (strcmp(arguments[1], suites[i]->name) != 0)
            continue;
        width = atoi(arguments[2]);
        stride = atoi(arguments[3]);
        suffix = width == 1 ? "" : arguments[2];
        char *source = source_of(suites[i]);
        if (count == 4)
            return fputs(source, stdout) < 0;
        samples = strtoul(arguments[4], NULL, 10);
        may_flush = strstr(arguments[5], "-cl-denorms-are-zero");
        build_program(source, arguments[5]);
        suites[i]->check();
        fprintf(stderr, "%zu of %zu checks failed\n", failures, checks);
        return failures > 0 || checks == 0;
    }
    fputs("usage: host SUITE WIDTH STRIDE [SAMPLES OPTIONS]\n", stderr);
    return 2;
}
