/*
 * Any packet, at any time, to a QP that is set up in any way. A step is a sound exchange with a
 * twist or two at one of its packets, since a packet that is wrong in every way gets no further
 * than the first check.
 */
#include "harness/fuzz/wire/episode.h"

#include <sys/param.h>

#define CHOICE(array, number) (array)[(number) % COUNT(array)]
#define DEST_QP_BITS (IBC_AT_BTH_A - IBC_AT_BTH_DestQP)
#define Q_KEY 0x1b
#define FIRST_WINDOW 4 /* among the keys */
#define ACK_WITHOUT_CREDITS 0x1f
#define PAST_ANY_WINDOW 3 /* pieces of WINDOW bytes: more packets than are sent without an ACK */

struct shot {
	uint8_t opcode, syndrome;
	uint32_t psn, length, dma_length;
	const char *address, *key, *more;
};

/* Each is made when a step first wants it. */
static const char *key_of(struct model *m, uint8_t choice, const char *which)
{
	static const struct {
		const char *name, *line;
	} keys[] = {
		{ "open", NULL },
		{ "gone", NULL },
		{ "shut", "region shut length=16384 access=0" },
		{ "alien", "region alien length=16384 other-pd" },
		{ "one", "window one length=16384 type=1" },
		{ "two", "window two length=16384 type=2" },
	};
	size_t n = choice % (m->setting == SETTING_UD ? FIRST_WINDOW : COUNT(keys));

	if (keys[n].line && !(m->keys_made >> n & 1)) {
		say(m, "%s", keys[n].line);
		say(m, "barrier");
	}
	m->keys_made |= 1U << n;
	if (n >= FIRST_WINDOW)
		m->aftermath = "wild-window";
	return arena_printf(m->arena, "$%s_%s", keys[n].name, which);
}

static const char *term_for(struct model *m, uint8_t opcode, const char *name, const char *value)
{
	return header_field(opcode, name, &(size_t){ 0 })
		       ? arena_printf(m->arena, " %s=%s", name, value)
		       : "";
}

static void fire(struct model *m, const struct shot *s)
{
	m->told_to_wait |= (s->syndrome & IBC_SYNDROME_KIND) == IBC_RNR_NAK;
	say(m, "send %s OpCode=%#x PSN=%#x length=%u%s%s%s%s%s",
	    kind_names.name(kind_of(&(struct ibc_packet){ .bth.OpCode = s->opcode })), s->opcode,
	    PSN(s->psn), s->length, term_for(m, s->opcode, "VA", s->address),
	    term_for(m, s->opcode, "R_Key", s->key),
	    term_for(m, s->opcode, "DMALen", arena_printf(m->arena, "%u", s->dma_length)),
	    term_for(m, s->opcode, "Syndrome", arena_printf(m->arena, "%#x", s->syndrome)),
	    s->more);
}

/* It depends on the packet's other terms, so it comes last. */
static const char *damage(struct model *m, const struct shot *s, uint8_t choice)
{
	static const char *const terms[] = {
		" stranger", " bad-icrc", " P_Key=0x8001", " TVer=1",
		" A=0",	     " A=1",	  " SE=1",	   " PadCnt=3"
	};
	/* A datagram that ends before its DETH does not say whose it is. */
	size_t headers = headers_size(s->opcode),
	       least = ibc_opcode_has(s->opcode, IBC_LAYOUT(DETH)) ? headers : IBC_SIZE(BTH);
	unsigned bit = IBC_AT_BTH_SE + choice / 4 % (IBC_AT_BTH_PSN - IBC_AT_BTH_SE - DEST_QP_BITS);

	if (choice % 4 == 0)
		return arena_printf(m->arena, " flip=%u",
				    bit < IBC_AT_BTH_DestQP ? bit : bit + DEST_QP_BITS);
	if (choice % 4 == 1)
		return arena_printf(m->arena, " size=%zu",
				    least + choice / 4 % (headers + s->length + 8 - least));
	if (choice % 4 == 2 && ibc_opcode_has(s->opcode, IBC_LAYOUT(DETH)))
		return " Q_Key=7";
	return CHOICE(terms, choice / 4U);
}

static void interlude(struct model *m, uint8_t choice)
{
	static const char *const lines[][2] = {
		{ "modify sqd" },
		{ "modify sqd", "pause 12" },
		{ "modify err" },
		{ "pause 12" },
		{ "pause 30" },
		{ "modify reset" },
		{ "post recv" },
		{ "modify err", "move init" },
		{ "modify err", "move rtr" },
	};

	for (size_t i = 0; i < 2 && CHOICE(lines, choice)[i]; i++)
		say(m, "%s", CHOICE(lines, choice)[i]);
}

enum twist {
	NO_TWIST,
	OTHER_OPERATION,
	OTHER_PSN,
	OTHER_LENGTH,
	OTHER_TARGET,
	OTHER_SYNDROME,
	OTHER_OPCODE,
	INTERLUDE,
	DAMAGE,
	TWISTS
};

static void twist(struct model *m, struct shot *s, enum twist how, uint8_t choice)
{
	static const int32_t distances[] = { -1, -1, -2, 1, 1, 2, -5, 0x7fffff, -0x800000 };
	static const uint32_t lengths[] = { 8, 0, 1, 61, MTU - 1, MTU, MTU + 4, 4 * MTU };
	static const uint32_t dma_lengths[] = { 8,   0,	   1,	  61,	      256,	 512,
						513, 4096, 16385, 0x80000000, 0xffffffff };
	static const uint8_t syndromes[] = {
		0, 0x21, 0x22, 0x40, 0x60, 0x60, 0x61, 0x62, 0x63, 0x64
	};
	static const char *const addresses[] = { "$memory+16", "$memory+19", "$memory+16380",
						 "$memory-1",  "0",	     "0xfffffffffffffff8" };
	bool answers = ibc_opcode(s->opcode)->flags & IBC_OPCODE_RESPONSE;

	if (how == OTHER_OPERATION || (how == OTHER_SYNDROME && !answers))
		s->opcode = (uint8_t)((s->opcode & IBC_SERVICE_MASK) |
				      (answers ? IBC_OP_READ_RESPONSE_FIRST + choice % 6
					       : choice % 32));
	else if (how == OTHER_OPCODE)
		s->opcode = choice;
	else if (how == OTHER_PSN)
		s->psn += (uint32_t)CHOICE(distances, choice);
	else if (how == OTHER_LENGTH)
		s->length = CHOICE(lengths, choice);
	else if (how == OTHER_SYNDROME || (how == OTHER_TARGET && answers))
		s->syndrome = choice % 4 ? CHOICE(syndromes, choice / 4U) : choice;
	else if (how == OTHER_TARGET && choice % 3 == 0)
		s->address = CHOICE(addresses, choice / 3U);
	else if (how == OTHER_TARGET && choice % 3 == 1)
		s->key = key_of(m, choice / 3, "rkey");
	else if (how == OTHER_TARGET)
		s->dma_length = CHOICE(dma_lengths, choice / 3U);
	else if (how == INTERLUDE)
		interlude(m, choice);
	else if (how == DAMAGE)
		s->more = damage(m, s, choice);
}

static void fire_twisted(struct model *m, struct shot s, const struct wire_step *step)
{
	const enum twist first = step->mishap % TWISTS, second = step->twist % TWISTS;

	twist(m, &s, MIN(first, second), first < second ? step->detail : step->twist_detail);
	twist(m, &s, MAX(first, second), first < second ? step->twist_detail : step->detail);
	/* Linux 6.1 dies of such a write, and a boot takes as long as a thousand steps. */
	if (!s.dma_length && s.length && step->attributes % 32)
		s.dma_length = 1;
	fire(m, &s);
}

/* The twisted packet takes the place of a sound one, or comes before it. Or the message ends there.
 */
static void fire_all(struct model *m, const struct wire_step *step, const struct shot *shots,
		     unsigned count)
{
	for (unsigned n = 0; n < count; n++) {
		if (n == step->place % count)
			fire_twisted(m, shots[n], step);
		if (n == step->place % count && step->place / 64 == 1)
			return;
		if (n != step->place % count || step->place / 64 > 1)
			fire(m, &shots[n]);
	}
}

static void offer_receive(struct model *m, const struct message *r, uint8_t choice)
{
	uint32_t room = r->length + GRH_BYTES;

	if (choice % 8 == 1)
		return;
	if (choice % 8 == 2)
		say(m, "post recv at=%u length=%u lkey=%s", r->at, room,
		    key_of(m, choice / 8, "lkey"));
	else if (choice % 8 == 3)
		say(m, "post recv at=%u length=%u", r->at, choice / 8U * room / 32 + 1);
	else
		say(m, "post recv at=%u length=7 at=%u length=%u", r->at, r->at + 7, room);
}

static void request(struct model *m, const struct wire_step *step, bool twice)
{
	const struct message r = message_for(m, step, m->rq_psn);
	const unsigned count = wr_fetches(r.op) ? 1 : r.count;
	const bool invalidates = r.op == IBV_WR_SEND && m->setting == SETTING_RC && step->op & 0x80;
	const char *key = key_of(m, step->memory % 2 ? 0 : step->memory / 2, "rkey");
	struct shot *shots = arena_alloc(m->arena, count * sizeof(*shots));

	for (unsigned n = 0; n < count; n++) {
		unsigned operation = wire_operation(r.op, !n, n + 1 == count);

		if (invalidates && n + 1 == count)
			operation = n ? IBC_OP_SEND_LAST_INVALIDATE : IBC_OP_SEND_ONLY_INVALIDATE;
		shots[n] =
			(struct shot){ (uint8_t)(service_of((enum qp_type)m->setting) | operation),
				       .psn = r.psn + n,
				       .length = wr_fetches(r.op) ? 0 : packet_length(&r, n),
				       .dma_length = r.length,
				       .address = arena_printf(m->arena, "$memory+%u", r.at),
				       .key = key,
				       .more = "" };
	}
	if (wr_takes_receive(r.op))
		offer_receive(m, &r, step->receive);
	for (unsigned n = 0; twice && n < count; n++)
		fire(m, &shots[n]);
	fire_all(m, step, shots, count);
	m->rq_psn = PSN(r.psn + r.count);
}

static void post(struct model *m, const struct message *r, uint8_t choice)
{
	static const char *const flags[] = { "", "", "", " unsignaled", " fence", " solicited" };
	const char *key = choice % 8 == 7 ? key_of(m, choice / 8 % 4, "lkey") : "$lkey";

	say(m, "post %s at=%u length=%u lkey=%s%s", opcode_name(r->op), r->at, r->length, key,
	    choice % 8 == 6 && r->length <= 1 && !wr_fetches(r->op) ? " inline"
								    : CHOICE(flags, choice));
	m->sq_psn = PSN(r->psn + r->count);
}

static unsigned add_answers(const struct message *r, struct shot *shots)
{
	const struct shot ack = { IBC_OP_ACKNOWLEDGE, ACK_WITHOUT_CREDITS, r->psn + r->count - 1,
				  .address = "0",     .key = "0",	   .more = "" };

	for (unsigned n = 0; r->op == IBV_WR_RDMA_READ && n < r->count; n++) {
		shots[n] = ack;
		shots[n].opcode = (uint8_t)kind_called(response_kind(r, n, 0));
		shots[n].psn = r->psn + n;
		shots[n].length = packet_length(r, n);
	}
	if (r->op == IBV_WR_RDMA_READ)
		return r->count;
	shots[0] = ack;
	shots[0].opcode = wr_is_atomic(r->op) ? IBC_OP_ATOMIC_ACKNOWLEDGE : ack.opcode;
	return 1;
}

/* Up to three requests are under way before the first is answered. */
static void answer(struct model *m, const struct wire_step *step)
{
	struct wire_step each = *step;
	struct shot shots[3 * MAX_MESSAGE_PACKETS + 2];
	unsigned count = 0;

	for (unsigned i = 0; i <= step->receive % 3U; i++, each.op /= 5, each.size /= 3) {
		const struct message r = message_for(m, &each, m->sq_psn);

		post(m, &r, i == step->receive / 3U % 3 ? step->memory : 0);
		count += add_answers(&r, shots + count);
	}
	if (step->receive > 0xe8 && m->setting == SETTING_RC) {
		struct message flood = { IBV_WR_RDMA_WRITE, m->sq_psn, .count = WINDOW / MTU };

		say(m, "post write at=0 length=%d at=0 length=%d at=0 length=%d", WINDOW, WINDOW,
		    WINDOW);
		say(m, "barrier");
		count += add_answers(&flood, shots + count);
		flood.count *= PAST_ANY_WINDOW;
		count += add_answers(&flood, shots + count);
		m->sq_psn = PSN(flood.psn + flood.count);
	}
	say(m, "barrier");
	fire_all(m, step, shots, count);
}

/* A second member makes the device copy the message. It is in any state, with a Q_Key of its own.
 */
static void multicast(struct model *m, const struct wire_step *step)
{
	const struct message r = message_for(m, step, 0);

	if (step->memory % 4)
		say(m, "attach");
	if (step->memory / 4 % 2) {
		say(m, "qp ud local");
		say(m, "move %s qkey=%u", step->detail % 4 ? "rts" : "init",
		    step->detail / 4 % 4 ? Q_KEY : Q_KEY + 1);
		say(m, "attach");
		say(m, "use 1");
	}
	offer_receive(m, &r, step->receive);
	say(m, "multicast");
}

static void go_wild(struct model *m)
{
	m->aftermath = m->keys_made >> FIRST_WINDOW ? m->aftermath : "wild";
	m->blind = true;
}

/* The depths stay as they are made, since raising one is the cases' to try. */
static void choose_attributes(struct model *m, uint8_t choice)
{
	static const unsigned retries[] = { 7, 0, 1, 2 },
			      rights[] = { 14, 14, 14, 14, 12, 10, 6, 0 };

	m->attributes = arena_printf(m->arena, " qkey=%u qp_access_flags=%u", Q_KEY,
				     CHOICE(rights, choice));
	if (m->setting == SETTING_RC)
		m->attributes =
			arena_printf(m->arena, "%s timeout=%u retry_cnt=%u rnr_retry=%u",
				     m->attributes, choice / 8 % 3 ? 0 : 8,
				     CHOICE(retries, choice / 24U), CHOICE(retries, choice / 7U));
}

const char *set_up_wild(struct model *m, const struct wire_step *first)
{
	static const char *const options[] = {
		"", " srq", " srq", " cq_depth=1", " signal-all", " srq one-cq cq_depth=2"
	};
	static const char *const depths[] = { "", "", " max_rd_atomic=1 max_dest_rd_atomic=1",
					      " max_rd_atomic=1", " max_dest_rd_atomic=0" };

	go_wild(m);
	choose_attributes(m, first->attributes);
	if (m->setting == SETTING_RC)
		m->attributes = arena_printf(m->arena, "%s%s", m->attributes,
					     CHOICE(depths, first->twist_detail));
	return CHOICE(options, first->twist);
}

void take_wild(struct model *m, const struct wire_step *step)
{
	static const char *const kinds[] = { "request", "request", "answer", "again", "answer" };
	unsigned kind = step->setting % COUNT(kinds);

	go_wild(m);
	label(m, kinds[kind]);
	/* Most twists end the connection. */
	if (step->wraps % 4) {
		choose_attributes(m, step->attributes);
		reconnect(m);
	}
	if (m->setting == SETTING_UD && kind == 2)
		multicast(m, step);
	else if (kind == 2 || (kind == 4 && m->setting == SETTING_RC))
		answer(m, step);
	else
		request(m, step, kind == 3);
}
