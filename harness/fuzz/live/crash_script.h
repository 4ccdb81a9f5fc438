/* The script of a crash, for a fuzzer whose in-flight file is a script. */
#ifndef HARNESS_FUZZ_LIVE_CRASH_SCRIPT_H
#define HARNESS_FUZZ_LIVE_CRASH_SCRIPT_H

#include "conformance/result/finding.h"

/* Gives the finding that text as its script. If the text is torn, drops it and returns NULL. */
struct finding *with_script_in_flight(struct finding *finding, const char *text, size_t size);

#endif
