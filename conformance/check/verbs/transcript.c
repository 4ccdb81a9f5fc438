#include "conformance/check/verbs/transcript.h"

#include "conformance/check/clock.h"

#define MAX_BYTES (2 << 20) /* in a case */
#define MAX_PIECES 64

void (*transcript_writer)(struct check *c, const struct transcript *t, struct finding *finding);

/* An endpoint's calls do not say whose they are. */
static struct qp *caller;

struct kept {
	bool begun;
	struct transcript t;
};

static struct kept *kept_of(struct check *c)
{
	static const char key;

	return check_state(c, &key, sizeof(struct kept));
}

static void on_finding(struct check *c, struct finding *finding)
{
	struct transcript *t = &kept_of(c)->t;

	if (!t->ended)
		transcript_writer(c, t, finding);
	t->ended |= t->diagnosing;
	t->due.qp = NULL;
}

static struct transcript *transcript_of(struct check *c)
{
	struct kept *kept = kept_of(c);

	if (!kept->begun) {
		kept->begun = true;
		kept->t.ended = !transcript_writer || !transcript_serves(check_case(c)->id);
		if (!kept->t.ended)
			check_on_finding(c, on_finding);
	}
	return &kept->t;
}

/* NULL if that QP's doings are not kept. The wire peer's is only memory, and the barrier's is
 * unseen. */
static struct transcript *keeping(const struct qp *qp)
{
	struct transcript *t = qp && qp->end && qp->end->ops->modify ? transcript_of(qp->c) : NULL;

	return t && !t->ended && !t->by_hand && !t->diagnosing && strcmp(qp->name, "barrier") != 0
		       ? t
		       : NULL;
}

static void append(struct check *c, struct entry e)
{
	struct transcript *t = transcript_of(c);

	t->bytes += sizeof(e) + (e.bytes ? e.length : 0);
	t->ended |= t->count == TRANSCRIPT_ENTRIES || t->bytes > MAX_BYTES;
	if (t->ended)
		return;
	e.us = e.us ? e.us : clock_us();
	e.waited_us = t->looking_since_us ? t->looked_us - t->looking_since_us : 0;
	t->looking_since_us = e.kind < ENTRY_BARRIER ? t->looking_since_us : 0;
	e.partner = e.qp ? e.qp->partner : NULL;
	e.bytes = e.bytes ? arena_copy(check_arena(c), e.bytes, e.length) : NULL;
	t->entries[t->count++] = arena_copy(check_arena(c), &e, sizeof(e));
}

static int note(struct entry e)
{
	e.qp = caller;
	append(caller->c, e);
	return e.result;
}

static int modify(struct endpoint *e, const struct ibv_qp_attr *attr, int mask)
{
	struct entry made = { ENTRY_MODIFY, .us = clock_us(), .flags = mask, .attr = *attr };

	made.result = caller->end->ops->modify(e, attr, mask);
	return note(made);
}

static int write_memory(struct endpoint *e, uint64_t address, const void *bytes, size_t length)
{
	note((struct entry){ ENTRY_FILL, .address = address, .bytes = bytes, .length = length });
	return caller->end->ops->write(e, address, bytes, length);
}

static int add_region(struct endpoint *e, enum region_kind kind, uint64_t address, size_t length,
		      int access, struct region_keys *keys)
{
	int err = caller->end->ops->add_region(e, kind, address, length, access, keys);

	return note(err ? (struct entry){ ENTRY_OPAQUE, .result = err }
			: (struct entry){ ENTRY_REGION, .address = address, .length = length,
					  .flags = access, .region = { kind, *keys } });
}

static int set_address(struct endpoint *e, const struct ibv_ah_attr *to)
{
	note((struct entry){ ENTRY_ADDRESS, .attr.ah_attr = *to });
	return caller->end->ops->address(e, to);
}

static void note_post(struct entry e, enum post_mode mode)
{
	transcript_of(caller->c)->diagnosing |= mode == POST_WITHOUT_KERNEL;
	if (mode == POST_WITHOUT_KERNEL)
		return;
	if (mode != POST_USUAL || e.wr.num_sge < 0 || e.wr.num_sge > MAX_PIECES)
		e.kind = ENTRY_OPAQUE;
	else if (e.wr.num_sge)
		e.wr.sg_list = arena_copy(check_arena(caller->c), e.wr.sg_list,
					  (size_t)e.wr.num_sge * sizeof(*e.wr.sg_list));
	note(e);
}

static int post_send(struct endpoint *e, struct ibv_send_wr *chain, enum post_mode mode, int *bad)
{
	struct entry made = { ENTRY_POST, .us = clock_us(), .queue = SEND_QUEUE };

	made.result = caller->end->ops->post_send(e, chain, mode, bad);
	for (int place = 0; chain; chain = chain->next) {
		made.wr = *chain;
		made.is_named = place++ == *bad;
		note_post(made, mode);
	}
	return made.result;
}

static int post_recv(struct endpoint *e, struct ibv_recv_wr *chain, enum post_mode mode, int *bad)
{
	struct entry made = { ENTRY_POST, .us = clock_us(), .queue = RECV_QUEUE };

	made.result = caller->end->ops->post_recv(e, chain, mode, bad);
	for (int place = 0; chain; chain = chain->next) {
		made.wr = (struct ibv_send_wr){ .wr_id = chain->wr_id,
						.next = (struct ibv_send_wr *)chain->next,
						.sg_list = chain->sg_list,
						.num_sge = chain->num_sge };
		made.is_named = place++ == *bad;
		note_post(made, mode);
	}
	return made.result;
}

static int next_event(struct endpoint *e)
{
	int type = caller->end->ops->next_event(e);

	if (type >= 0 && type < QP_EVENT_TYPES)
		transcript_of(caller->c)->events[type]++;
	return type;
}

static void forget(struct transcript *t, struct qp *qp)
{
	size_t left = 0;

	for (size_t i = 0; i < t->count; i++)
		if (t->entries[i]->qp != qp)
			t->entries[left++] = t->entries[i];
	t->count = left;
	t->looked_at = NULL;
	if (qp->partner && qp->partner != qp && keeping(qp->partner))
		append(qp->c, (struct entry){ ENTRY_OPAQUE, .qp = qp->partner });
}

static void look(struct transcript *t, struct qp *qp)
{
	t->looked_at = qp;
	t->looked_us = clock_us();
	t->looking_since_us = t->looking_since_us ? t->looking_since_us : t->looked_us;
}

static bool is_among(const char *op, const char *const *ops)
{
	while (*ops && strcmp(*ops, op) != 0)
		ops++;
	return *ops;
}

const struct endpoint_ops *transcript_ops(struct qp *qp, const char *op)
{
	static const char *const looks[] = { "poll", "query",	    "next_event",
					     "read", "steer_flows", NULL };
	static const char *const noted[] = { "modify",	  "write",     "add_region", "address",
					     "post_send", "post_recv", NULL };
	static struct endpoint_ops ops;
	struct transcript *t = keeping(qp);

	if (!t)
		return qp->end->ops;
	t->due.qp = NULL;
	if (is_among(op, looks)) {
		look(t, qp);
	} else if (!strcmp(op, "destroy")) {
		forget(t, qp);
	} else if (!is_among(op, noted)) {
		append(qp->c, (struct entry){ ENTRY_OPAQUE, .qp = qp });
	}
	caller = qp;
	ops = *qp->end->ops;
	ops.modify = modify;
	ops.write = write_memory;
	ops.add_region = add_region;
	ops.address = set_address;
	ops.post_send = post_send;
	ops.post_recv = post_recv;
	ops.next_event = next_event;
	return &ops;
}

void transcript_completion(struct qp *qp, enum queue queue, const struct ibv_wc *wc)
{
	if (keeping(qp))
		append(qp->c, (struct entry){ ENTRY_COMPLETION, qp, .queue = queue, .wc = *wc });
}

void transcript_frame(struct qp *qp, enum entry_kind kind, const uint8_t *bytes, size_t length,
		      uint64_t us)
{
	struct transcript *t = keeping(qp);

	if (t && kind == ENTRY_HEARD && !bytes)
		look(t, qp);
	else if (t)
		append(qp->c,
		       (struct entry){ kind, qp, .us = us, .bytes = bytes, .length = length });
}

void transcript_due(struct qp *qp, uint64_t address, uint8_t due)
{
	if (keeping(qp))
		keeping(qp)->due = (struct entry){ .qp = qp, .address = address, .flags = due };
}

void transcript_by_hand(struct check *c)
{
	transcript_of(c)->by_hand = true;
	transcript_of(c)->count = 0;
}

void transcript_add(struct check *c, const char *format, ...)
{
	const char *line;
	va_list args;

	if (transcript_of(c)->ended)
		return;
	va_start(args, format);
	line = arena_vprintf(check_arena(c), format, args);
	va_end(args);
	append(c, (struct entry){ ENTRY_LINE, .bytes = (const uint8_t *)line,
				  .length = strlen(line) + 1 });
}

void transcript_cite(struct check *c, enum rule_id rule)
{
	if (transcript_of(c)->cited != rule_get(rule))
		transcript_add(c, "rule %s", rule_get(rule)->id);
	transcript_of(c)->cited = rule_get(rule);
}
