/* What the files of the wire dialect share. docs/scripts.md has the format. */
#ifndef CONFORMANCE_SCRIPT_WIRE_LINE_H
#define CONFORMANCE_SCRIPT_WIRE_LINE_H

#include "conformance/check/cm/cm.h"
#include "conformance/script/engine.h"
#include "conformance/script/wire/names.h"

#define MAX_ACTORS 16
#define MAX_POSTS 1024
#define MAX_ITEMS 96
#define MAX_HEX_BYTES 256
#define MAX_MEMORY (1 << 24)
/* In each wr_id beside its number, so that one cut short shows. */
#define WR_ID_BITS UINT64_C(0x8000000080000000)

/* What a term can be. The first four stand for many names each. */
enum key {
	KEY_FIELD,
	KEY_ATTRIBUTE,
	KEY_MASK_BIT,
	KEY_OPTION,
#define TERM(id, name, max) KEY_##id,
#include "conformance/script/wire/terms.def"
#undef TERM
	KEYS
};

#define K(id) (UINT64_C(1) << KEY_##id)

struct item {
	enum key key;
	const char *name;
	const void *what; /* its ibc_field, qp_field or qp_option */
	enum comparison op;
	uint64_t value; /* a set, where values have names */
};

/* What one statement said. */
struct wire_line {
	unsigned subject; /* what its second word stands for */
	bool none;
	uint64_t kinds; /* of packets */
	const struct ibc_layout *message;
	const struct case_def *def;
	char word[FINDING_KEY_SIZE];

	uint64_t given, value[KEYS]; /* by key; the last of each */
	struct item items[MAX_ITEMS];
	size_t count;
	uint8_t bytes[MAX_HEX_BYTES];
};

#define GIVEN(line, id) (((line)->given & K(id)) != 0)
#define VALUE_OR(line, id, usual) (GIVEN(line, id) ? (line)->value[KEY_##id] : (usual))

/* A QP of the device. While a script is only being checked, it has the first three. */
struct actor {
	enum qp_type type;
	bool wired;
	uint32_t memory;
	struct qp *qp;
	struct wire *w;
	uint32_t used;	/* of its memory, by posts that named no place */
	uint32_t asked; /* the PSN of our last request */
	const struct packet *heard;
};

struct posted {
	struct actor *actor;
	enum queue queue;
	struct ibv_send_wr send;
	struct ibv_recv_wr recv;
};

struct wire_script {
	struct actor actors[MAX_ACTORS], *now, *of_cm;
	size_t actor_count;
	struct posted *posts[MAX_POSTS];
	size_t post_count, chained;   /* the second: how many come before the last in its chain */
	const struct actor *chaining; /* on which that chain goes on */
	enum queue chain_queue;
	struct mcast *group;

	bool has_result, has_packet;
	int result;
	uint64_t bad_wr, acted_us;
	const struct ibc_layout *message; /* of the last packet, if that is the CM's */
	const struct packet *packet;
	struct ibv_wc wc;
	struct ibv_qp_attr attr;
	uint8_t *memory;
};

static inline struct wire_line *line_of(const struct script *s)
{
	return s->step;
}

static inline struct wire_script *state_of_script(const struct script *s)
{
	return s->state;
}

static inline struct actor *actor_of(const struct script *s)
{
	return state_of_script(s)->now;
}

/* read.c. Each that returns an int gives 0 or -EINVAL. */
/* NULL if its values are numbers. */
const struct names *names_for(enum key key);
/* The rest of the line. Settings take only '='. */
int read_terms(struct script *s, uint64_t settings, uint64_t conditions);
/* Takes the next word if it is that one. */
bool takes_word(struct script *s, const char *word);
/* The next word, into line->subject. */
int read_name(struct script *s, const struct names *names);
int read_number(struct script *s, const char *what, uint64_t least, uint64_t most);
int need_actor(struct script *s, bool wired);
/* `at`, and `length` or `bytes`, lie in the QP's memory. */
int need_room(struct script *s, uint64_t at, uint64_t length);
/* Those that `bytes`, or `data` and `from`, stand for. */
const uint8_t *line_bytes(struct script *s, size_t length);

/* actors.c */
int add_actor(struct script *s, enum qp_type type, bool wired, uint32_t memory);
void name_values(struct script *s);
void note_result(struct script *s, int result);
/* A line that names a part of the memory, and may have those further terms. */
int read_keyed(struct script *s, uint64_t terms);
void name_keys(struct script *s, struct region_keys keys);
int read_qp(struct script *s), read_other(struct script *s), read_use(struct script *s),
	read_move(struct script *s), read_modify(struct script *s), read_region(struct script *s),
	read_fill(struct script *s);
void play_qp(struct script *s), play_link(struct script *s), play_move(struct script *s),
	play_modify(struct script *s), play_region(struct script *s), play_fill(struct script *s);

/* objects.c */
int read_window(struct script *s), read_attach(struct script *s), read_multicast(struct script *s);
void play_window(struct script *s), play_attach(struct script *s), play_multicast(struct script *s);

/* cm.c */
/* Takes the next word if it names a message, and makes the CM's QP the present one. */
int read_message(struct script *s);
struct cm *script_cm(struct script *s);
/* Not if the message could then reach another program, or make the device talk to a stranger. */
bool cm_may_flip(const struct ibc_layout *message, size_t bit);
int read_cm(struct script *s), read_cm_send(struct script *s), read_in_time(struct script *s);
void play_cm(struct script *s), play_cm_send(struct script *s), play_in_time(struct script *s);
int read_cm_event(struct script *s);
void play_cm_event(struct script *s);

/* send.c */
int read_post(struct script *s), read_wire_send(struct script *s);
void play_post(struct script *s), play_wire_send(struct script *s);

/* expect.c */
int read_wire_expect(struct script *s), read_drop(struct script *s), read_poll(struct script *s),
	read_query(struct script *s), read_event(struct script *s), read_memory(struct script *s);
void play_wire_expect(struct script *s), play_drop(struct script *s), play_poll(struct script *s),
	play_query(struct script *s), play_event(struct script *s), play_memory(struct script *s);

#endif
