/* What a sanitizer, lockdep or an oops has written in a lab's log. */
#ifndef HARNESS_LAB_SANITIZER_H
#define HARNESS_LAB_SANITIZER_H

#include "conformance/result/finding.h"

#include <stdio.h>

struct sanitizer_report {
	char kind[48];	  /* such as "bad-pointer" or "double-free" */
	char frames[160]; /* the top two of the code at fault, as "inner.outer" */
	char text[256];	  /* its first line */
	bool in_kernel, in_driver;
	bool is_fatal; /* its process or task ends with it */
	bool is_oops;  /* a stock kernel gives those too */
};

/* Reads on to the next report. A log that has grown since can be read further. */
bool sanitizer_next(FILE *log, struct sanitizer_report *report);

/*
 * A new finding, whose key is the same whenever that bug shows. It takes the script and the MADs
 * of `evidence`, which may be NULL. `program` answers for a report that is not a kernel's.
 */
struct finding *sanitizer_finding(const struct sanitizer_report *report, enum component program,
				  const struct finding *evidence);

#endif
