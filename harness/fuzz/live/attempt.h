/* One sequence of steps, run against the target as a case of its own. */
#ifndef HARNESS_FUZZ_LIVE_ATTEMPT_H
#define HARNESS_FUZZ_LIVE_ATTEMPT_H

#include "conformance/check/check.h"
#include "conformance/result/counts.h"
#include "harness/fuzz/mutator/steps.h"

#define SEQUENCE_ROOM 4096
#define BEHAVIOUR_BITS (1 << 18)
#define SILENT_KINDS 256

/* In a key, this stands for causes that shrinking has yet to tell apart. */
#define SEVERAL "several"

struct sequence {
	size_t size;
	uint8_t bytes[SEQUENCE_ROOM];
};

struct fuzzer {
	const char *id; /* of its hidden case, and the start of its findings' ids */
	const struct step_form *form;
	void (*run)(struct check *c); /* finds its steps with attempt_of */
	enum rule_id survival;	      /* what the search itself shows, by coming to its end */
	/* A new finding against the last step of an in-flight file, or NULL if that has none. */
	struct finding *(*crash_finding)(const char *text, size_t size, const char *what_happened);
	/* Of steps that may harm the target, and so are only for one that is ours. May be NULL. */
	const struct step_form *verbatim_form;
	/* Whether such a step may put the target beyond reach, though it lives. May be NULL. */
	bool (*is_reckless)(const uint8_t *step);
};

/*
 * Some steps take as long as thousands of others: a request that gets no reply, or a stimulus
 * command. They are rationed by the count of requests and not by the clock, so that a seed repeats.
 */
struct ration {
	uint64_t cost, due;
};

/* What lasts from one attempt to the next. */
struct session {
	const struct fuzzer *fuzzer;
	struct target *target;
	struct check *outer;		   /* is told of changes that cannot be undone; or NULL */
	bool verbatim;			   /* such steps may be sent as they are */
	bool (*is_suspect)(void *context); /* is asked after each attempt; may be NULL */
	void (*on_wait)(void *context);	   /* may be NULL without `outer` */
	void (*on_step)(void *context, const uint8_t *step); /* may be NULL */
	void *context;

	uint32_t attempts;
	uint64_t requests, behaviours;
	uint8_t *seen; /* BEHAVIOUR_BITS of them, if attempts are rationed */
	struct ration silence, stimulus;
	bool was_silent[SILENT_KINDS]; /* by a kind of request that the fuzzer defines */
	struct counts changed;	       /* attributes whose old counters the journal has */

	enum verdict verdict;	 /* of the last attempt */
	uint64_t blocked;	 /* attempts that what should work kept from their end */
	struct problem blockage; /* the last such thing */
	struct problem stop;	 /* not empty once the target can take no more */
	bool dead;		 /* and that is because it has stopped answering */
	bool suspect; /* the last attempt may have harmed it, so its lab must be looked at */
};

struct attempt {
	struct session *session;
	const uint8_t *steps;
	size_t count;
	bool rationed;
};

const struct attempt *attempt_of(const struct check *c);

/* Notes something that the target did. A sequence that shows something new is mutated further. */
void attempt_saw(const struct attempt *attempt, uint64_t behaviour);

/* After a verbatim step that stands alone. If it reached a new edge, it is mutated by itself. */
void attempt_took(const struct attempt *attempt, const uint8_t *step);

/* Whether a slow step may be taken now. If so, it is paid for. */
bool attempt_affords(const struct attempt *attempt, struct ration *ration);

/* The caller clears the findings. Only the search is rationed, so that shrinking is exact. */
struct findings attempt_run(struct session *session, const struct sequence *sequence,
			    bool rationed);

/*
 * Runs the sequence again, and makes it as short and plain as it can while `finding` comes back.
 * Gives the finding that then stands, for the caller to drop, or NULL if it never came back.
 */
struct finding *shrink(struct session *session, struct sequence *sequence, struct finding *finding);

#endif
