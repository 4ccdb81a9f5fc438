/*
 * What a search has learnt, in a file that outlasts a worker or a guest. The worker and the
 * supervisor take turns with it. It is theirs alone, and ends with the run.
 */
#ifndef HARNESS_FUZZ_LIVE_MEMORY_H
#define HARNESS_FUZZ_LIVE_MEMORY_H

#include "harness/fuzz/live/attempt.h"

#include <sys/types.h>

#define POOL_SIZE 2048

enum phase {
	PHASE_JUDGED,
	PHASE_VERBATIM,
	PHASE_COUNT
};

/* Each phase has a pool of sequences. One more has single verbatim steps that reached an edge. */
#define POOL_OF_STEPS PHASE_COUNT
#define POOLS (PHASE_COUNT + 1)

/* It is saved before each sequence. */
struct tally {
	struct fuzz_figures figures;
	struct random random;
	uint64_t judged, blocked, silence_due, stimulus_due;
	uint32_t attempts, pooled[POOLS];
	uint64_t turn, turn_used;
	bool was_silent[SILENT_KINDS];
	bool spoiled;	    /* the target has had verbatim steps */
	off_t reports_read; /* what is before this in the lab's reports is old */
	enum ending {
		ENDED_ABRUPTLY,
		ENDED_FOR_GOOD,
		ENDED_ON_FINDING, /* whose script is to be tried */
		ENDED_ON_PHASE,	  /* the next needs a fresh target */
		ENDED_ON_SUSPICION,
		ENDED_ON_DEATH,
	} ending;
};

struct memory {
	struct tally tally;
	uint8_t seen[BEHAVIOUR_BITS / 8];
	struct sequence pools[POOLS][POOL_SIZE];

	int fd;
	off_t end;
	struct counts counts;
	bool failed; /* to save something */
};

/* Makes the file if need be. Without `whole` the pools are not read. Returns NULL and errno. */
struct memory *memory_open(const char *path, bool whole);
void memory_close(struct memory *m);

/* `part` is a member of m, above `fd`. */
void memory_save(struct memory *m, const void *part, size_t size);

/* A number for each name of a kind, which starts at 0. */
uint64_t memory_count(struct memory *m, const char *kind, const char *name);
void memory_set(struct memory *m, const char *kind, const char *name, uint64_t count);

/* Of the ids of findings. */
#define MEMORY_REPORTED "reported"

#endif
