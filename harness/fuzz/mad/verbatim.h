#ifndef HARNESS_FUZZ_MAD_VERBATIM_H
#define HARNESS_FUZZ_MAD_VERBATIM_H

#include "conformance/check/check.h"

/* Sends the attempt's steps as they are. No reply is judged: the target has only to survive. */
void run_verbatim(struct check *c);

/* After such a step, little more may get through. */
bool may_cut_off(const uint8_t *step);

#endif
