/* What a command gives a hidden case. The soak gets `max_seconds` too. */
#ifndef CONFORMANCE_CHECK_INPUT_H
#define CONFORMANCE_CHECK_INPUT_H

#include "conformance/result/finding.h"

struct case_input {
	const char *name; /* the file of a script, or of a fuzzer's one sequence; else "" */
	const char *text; /* of a script */

	/* For a fuzzer. It stops at the first of its limits; 0 is none. */
	uint64_t seed, max_seconds, max_sequences, max_findings;
	uint64_t silence_cost, stimulus_cost; /* in requests */
	const char *folder;		      /* of the run */
	const char *corpus;		      /* the folder of --corpus, or "" */
	const char *memory, *reports;	      /* files in the lab's folder */
	uint64_t phase_length;		      /* in sequences; 0: there is no verbatim phase */
	bool renewable;			      /* the target is ours, and can be started afresh */
	bool in_process; /* it is in the worker, and so the cause of any crash */
	bool blind;	 /* edges are counted, and steer nothing */
	/* Whether to pass over a finding of that case. May be NULL. */
	bool (*is_known)(const void *context, const char *id, const struct finding *finding);
	const void *context;
};

#endif
