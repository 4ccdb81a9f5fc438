/* The middle of a run: each job in turn, into the journal and onto the terminal. */
#ifndef HARNESS_RUNNER_JOBS_H
#define HARNESS_RUNNER_JOBS_H

#include "harness/runner/output.h"
#include "harness/runner/request.h"
#include "harness/runner/supervisor.h"

struct run {
	const struct run_request *request;
	struct output output;
	struct lab lab;
	struct supervisor supervisor;
	struct results results; /* what the journal holds */
	json_t *unfinished;	/* the record of an interrupted case */
	size_t at;		/* the job in hand */
	size_t resumed, failed; /* of the jobs before it: done by an earlier run; with no waiver */
	uint64_t began_us;
	struct problem unwritten; /* what we failed to save. No fresh target mends that */
	bool live;		  /* progress shows on a terminal */
};

/* Why the run cannot go on, or "". */
const char *run_stoppage(const struct run *run);

/* Those that have no record yet, until the run is stopped. */
void run_each_job(struct run *run);

/* A run of many cases gives its findings at the end, by cause, and not as they come. */
bool run_tells_by_cause(const struct run *run);

/* Takes over the record. */
int run_write(struct run *run, json_t *record, struct problem *problem);

/* Takes over the record of a fuzzer's finding, which has no case behind it, only a script. */
void run_keep_subcase(struct run *run, json_t *record);

/* Replaces the line of progress, if there is one. */
void run_show(const struct run *run, const char *text);

#endif
