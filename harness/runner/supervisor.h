/* Runs cases in a worker process, and replaces a worker that dies or hangs. */
#ifndef HARNESS_RUNNER_SUPERVISOR_H
#define HARNESS_RUNNER_SUPERVISOR_H

#include "harness/lab/lab.h"
#include "harness/runner/channel.h"
#include "harness/runner/job.h"

struct supervisor {
	struct lab *lab;
	unsigned hang_seconds; /* a case that shows no progress for this long is hung */
	bool undoing;	       /* no case will run, and no MAD is captured */
	void (*on_progress)(void *context, const char *text);
	void *context;
	/* Takes over the record of each CASE_SUBCASE, as it comes. */
	void (*on_subcase)(void *context, json_t *record);

	json_t *identity;    /* of the target, as the first worker saw it */
	struct problem stop; /* not empty once the target can take no more */
	struct locks locks;
	struct process worker;
	struct channel channel;
	struct finding *crash; /* against a handler, for the next case's record */
	bool ready, started;
	bool renewed; /* and no job has run since */
	unsigned lost_in_a_row;
};

/* Starts the first worker. Fill in the members above `identity` and zero the others. */
int supervisor_start(struct supervisor *s, struct problem *problem);

/* Starts a worker now if the next job would have to. Sets `stop` if none will start. */
int supervisor_prepare(struct supervisor *s);

/* Returns the job's new journal record, whatever became of the worker; NULL if none would start. */
json_t *supervisor_run(struct supervisor *s, const struct job *job, struct job_outcome *outcome);

/* In a lab or with a plug-in: the next job meets a fresh target. Sets `stop` anew. */
int supervisor_renew(struct supervisor *s);

/* Ends the worker, with one more if that is what it takes to undo what the ledger holds. */
void supervisor_finish(struct supervisor *s);

#endif
