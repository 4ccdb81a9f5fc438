/* What the parts of the model share. */
#ifndef HARNESS_FUZZ_WIRE_EPISODE_H
#define HARNESS_FUZZ_WIRE_EPISODE_H

#include "conformance/check/wire/fixture.h"
#include "conformance/script/wire/names.h"
#include "harness/fuzz/wire/play.h"

#include <inttypes.h>

#define MTU 256
#define SLOT 1280     /* of memory, for each step */
#define WINDOW 16384  /* the memory that our R_Key opens */
#define BACKGROUND 1U /* the data that all of it holds at first */
#define WRONG_DATA 99U
#define MAX_HELD 2
#define MAX_MESSAGE_PACKETS 5

/* A request of either end. */
struct message {
	enum ibv_wr_opcode op;
	uint32_t psn, length, count; /* the last: of PSNs */
	uint32_t at, data;
	unsigned id; /* of its post, or of its receive */
};

struct model {
	struct arena *arena;
	struct play play;
	size_t length;
	unsigned lines;
	enum rule_id cited;

	enum setting setting;
	bool wraps;
	bool blind;	   /* it cannot tell what is right, so it expects nothing */
	bool told_to_wait; /* by an RNR NAK */
	const char *aftermath;
	unsigned posts, connections;
	const char *attributes; /* further ones, for each connection */
	unsigned keys_made;

	enum ibv_qp_state state;
	uint32_t rq_psn, sq_psn;
	struct message taken[MAX_STEPS]; /* ours, since RESET */
	size_t taken_count;
	struct message held[MAX_HELD]; /* the device's, which we have not answered */
	size_t held_count;

	unsigned phase; /* of the CM */
};

/* model.c */
void say(struct model *m, const char *format, ...) PRINTF(2);
/* An expectation. */
void want(struct model *m, enum rule_id rule, const char *format, ...) PRINTF(3);
/* Names the step in hand. */
void label(struct model *m, const char *variant);
/* With the opcode and a length that the QP carries. */
struct message message_for(struct model *m, const struct wire_step *step, uint32_t psn);
/* The nth packet of a request, or of a read's responses that start at `from`. */
const char *request_kind(const struct message *r, unsigned n);
const char *response_kind(const struct message *r, unsigned n, unsigned from);
uint32_t packet_length(const struct message *r, unsigned n);
/* As they lie in this host's memory. */
const char *word_bytes(struct model *m, uint64_t word);
void expect_error_state(struct model *m, enum rule_id rule);
void reconnect(struct model *m);

void take_request(struct model *m, const struct wire_step *step);
void take_repeat(struct model *m, const struct wire_step *step);
void take_post(struct model *m, const struct wire_step *step);
/* Answers what has been held. */
void release_held(struct model *m);
/* Returns the options of the QP. */
const char *set_up_wild(struct model *m, const struct wire_step *first);
void take_wild(struct model *m, const struct wire_step *step);

void start_cm(struct model *m);
void take_cm(struct model *m, const struct wire_step *step);

#endif
