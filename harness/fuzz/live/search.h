/* The live fuzzers' loop: mutate, run, keep what is new, shrink what is wrong. */
#ifndef HARNESS_FUZZ_LIVE_SEARCH_H
#define HARNESS_FUZZ_LIVE_SEARCH_H

#include "harness/fuzz/live/attempt.h"

#define SUBCASE_ID_SIZE (FINDING_KEY_SIZE + 64)

/* The body of a fuzzer's hidden case. It emits a subcase for each distinct finding. */
void search(struct check *c, const struct fuzzer *fuzzer);

/* One finding as a case of its own. It borrows the finding, and `id`, which it fills in. */
struct case_result subcase_of(const struct fuzzer *fuzzer, struct finding **finding,
			      char id[static SUBCASE_ID_SIZE]);

#endif
