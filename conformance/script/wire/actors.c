/* Making QPs, modifying them, and preparing their memory. */
#include "conformance/check/clock.h"
#include "conformance/script/wire/line.h"

#include <inttypes.h>

static void define(struct script *s, const char *stem, const char *suffix, uint64_t value)
{
	char name[SCRIPT_MAX_NAME + 1];
	struct variable *v;

	snprintf(name, sizeof(name), "%.40s%s", stem, suffix);
	v = variable_define(&s->terms, name);
	if (v)
		snprintf(v->text, sizeof(v->text), "%" PRIu64, value);
}

static void name_facts(struct script *s, const struct qp *qp, const char *number)
{
	define(s, "qp", number, qp->facts.qp_num);
	define(s, "memory", number, qp->facts.memory);
	define(s, "lkey", number, qp->facts.keys.lkey);
	define(s, "rkey", number, qp->facts.keys.rkey);
}

void name_values(struct script *s)
{
	static const struct qp unmade;
	const struct actor *a = actor_of(s);
	const struct qp *qp = a->qp ? a->qp : &unmade, *ours = a->w ? a->w->peer : &unmade;
	char number[16];

	snprintf(number, sizeof(number), "%d", (int)(a - state_of_script(s)->actors) + 1);
	name_facts(s, qp, number);
	name_facts(s, qp, "");
	define(s, "rq_psn", "", qp->plan.rq_psn);
	define(s, "sq_psn", "", qp->plan.sq_psn);
	define(s, "q_key", "", qp->plan.qkey);
	define(s, "p_key", "", a->w ? a->w->p_key | 0x8000U : 0);
	define(s, "our_qp", "", ours->facts.qp_num);
	define(s, "our_memory", "", ours->facts.memory);
	define(s, "our_rkey", "", ours->facts.keys.rkey);
}

int add_actor(struct script *s, enum qp_type type, bool wired, uint32_t memory)
{
	struct wire_script *v = state_of_script(s);

	if (v->actor_count == MAX_ACTORS)
		return REFUSE(&s->terms, "more than the limit of %d QPs", MAX_ACTORS);
	v->now = &v->actors[v->actor_count++];
	*v->now = (struct actor){ type, wired, .memory = memory ? memory : QP_MEMORY };
	name_values(s);
	return 0;
}

static struct qp_options options_of(const struct wire_line *line)
{
	struct qp_options options = { .on_peer = GIVEN(line, PEER) };

	for (const struct item *i = line->items; i < line->items + line->count; i++) {
		const struct qp_option *o = i->what;

		if (o && o->max)
			memcpy((char *)&options + o->offset, &(uint32_t){ (uint32_t)i->value },
			       sizeof(uint32_t));
		else if (o)
			*((bool *)&options + o->offset) = true;
	}
	return options;
}

int read_qp(struct script *s)
{
	const struct wire_line *line = line_of(s);

	if (read_name(s, &type_names) || read_terms(s, K(OPTION) | K(LOCAL) | K(PEER), 0))
		return -EINVAL;
	return add_actor(s, line->subject, !GIVEN(line, LOCAL) && !GIVEN(line, PEER),
			 options_of(line).memory);
}

void play_qp(struct script *s)
{
	const struct qp_options options = options_of(line_of(s));
	struct actor *a = actor_of(s);

	verbs_port(s->c);
	a->w = a->wired ? wire_open(s->c, a->type, &options) : NULL;
	a->qp = a->wired ? a->w->qp : qp_create(s->c, a->type, &options);
	name_values(s);
}

static struct actor *other(const struct script *s)
{
	return &state_of_script(s)->actors[line_of(s)->subject - 1];
}

int read_use(struct script *s)
{
	if (need_actor(s, false) ||
	    read_number(s, "a QP's place", 1, state_of_script(s)->actor_count))
		return -EINVAL;
	state_of_script(s)->now = other(s);
	name_values(s);
	return 0;
}

int read_other(struct script *s)
{
	if (need_actor(s, false) ||
	    read_number(s, "a QP's place", 1, state_of_script(s)->actor_count))
		return -EINVAL;
	if (actor_of(s)->wired || other(s)->wired)
		return REFUSE(&s->terms, "only QPs that are 'local' or 'peer' can be linked");
	return 0;
}

void play_link(struct script *s)
{
	qp_introduce(actor_of(s)->qp, other(s)->qp);
	name_values(s);
}

#define SETTINGS (K(ATTRIBUTE) | K(HOP_LIMIT) | K(TRAFFIC_CLASS) | K(FLOW_LABEL))

/* With these a QP could send to strangers. */
static int refuse_addresses(struct script *s)
{
	const struct wire_line *line = line_of(s);

	for (const struct item *i = line->items; i < line->items + line->count; i++)
		if (!strcmp(i->name, "ah_attr.dlid"))
			return REFUSE(&s->terms, "a QP's path leads to its other end, so no line "
						 "sets ah_attr.dlid");
	return 0;
}

static void require_own(struct script *s, uint64_t qp_num)
{
	const struct wire_script *v = state_of_script(s);
	const struct qp *far = actor_of(s)->qp->partner;

	for (const struct actor *a = v->actors; a < v->actors + v->actor_count; a++)
		if (a->qp->facts.qp_num == qp_num &&
		    (!a->qp->port->has_peer || a->qp->options.on_peer == far->options.on_peer))
			return;
	if (!actor_of(s)->wired)
		broken(s->c, "line %u: dest_qp_num is none of the script's QPs on that port",
		       script_line(s));
}

/* Returns the mask of what the line names. */
static int set_attributes(struct script *s, struct ibv_qp_attr *attr)
{
	const struct wire_line *line = line_of(s);
	int mask = 0;

	for (const struct item *i = line->items; i < line->items + line->count; i++) {
		const struct qp_field *field = i->what;

		if (field && field->attr == IBV_QP_DEST_QPN)
			require_own(s, i->value);
		if (field)
			qp_field_set(field, attr, (uint32_t)i->value);
		mask |= field ? field->attr : i->key == KEY_MASK_BIT ? (int)i->value : 0;
	}
	attr->ah_attr.grh.hop_limit =
		(uint8_t)VALUE_OR(line, HOP_LIMIT, attr->ah_attr.grh.hop_limit);
	attr->ah_attr.grh.traffic_class =
		(uint8_t)VALUE_OR(line, TRAFFIC_CLASS, attr->ah_attr.grh.traffic_class);
	attr->ah_attr.grh.flow_label =
		(uint32_t)VALUE_OR(line, FLOW_LABEL, attr->ah_attr.grh.flow_label);
	return mask |
	       (GIVEN(line, HOP_LIMIT) || GIVEN(line, TRAFFIC_CLASS) || GIVEN(line, FLOW_LABEL)
			? IBV_QP_AV
			: 0);
}

int read_move(struct script *s)
{
	return need_actor(s, false) || read_name(s, &state_names) || read_terms(s, SETTINGS, 0)
		       ? -EINVAL
		       : refuse_addresses(s);
}

void play_move(struct script *s)
{
	struct actor *a = actor_of(s);

	set_attributes(s, &a->qp->plan);
	state_of_script(s)->acted_us = clock_us();
	if (a->w)
		wire_move(a->w, line_of(s)->subject);
	else
		qp_move(a->qp, line_of(s)->subject);
	name_values(s);
}

int read_modify(struct script *s)
{
	line_of(s)->none = takes_word(s, "stateless");
	state_of_script(s)->has_result = true;
	if (need_actor(s, false) || (!line_of(s)->none && read_name(s, &state_names)) ||
	    read_terms(s, SETTINGS | K(MASK_BIT) | K(CUR_QP_STATE), 0))
		return -EINVAL;
	return refuse_addresses(s);
}

void note_result(struct script *s, int result)
{
	state_of_script(s)->result = result;
	state_of_script(s)->bad_wr = 0;
}

void play_modify(struct script *s)
{
	const int followed = IBV_QP_RQ_PSN | IBV_QP_SQ_PSN | IBV_QP_QKEY | IBV_QP_PATH_MTU;
	const struct wire_line *line = line_of(s);
	struct actor *a = actor_of(s);
	struct ibv_qp_attr attr = a->qp->plan;
	int mask = set_attributes(s, &attr) | (line->none ? 0 : IBV_QP_STATE), err;

	attr.qp_state = line->none ? a->qp->held.qp_state : line->subject;
	attr.cur_qp_state = a->qp->held.qp_state;
	if (GIVEN(line, CUR_QP_STATE)) {
		attr.cur_qp_state = (unsigned)__builtin_ctzll(line->value[KEY_CUR_QP_STATE]);
		mask |= IBV_QP_CUR_STATE;
	}
	state_of_script(s)->acted_us = clock_us();
	note_result(s, err = qp_modify(a->qp, &attr, mask));
	if (err)
		return;
	qp_attr_copy(&a->qp->plan, &attr, mask & followed);
	if (a->w && mask & IBV_QP_RQ_PSN)
		a->w->psn = a->w->settled = PSN(attr.rq_psn);
	name_values(s);
}

void name_keys(struct script *s, struct region_keys keys)
{
	define(s, line_of(s)->word, "_lkey", keys.lkey);
	define(s, line_of(s)->word, "_rkey", keys.rkey);
}

int read_keyed(struct script *s, uint64_t terms)
{
	struct wire_line *line = line_of(s);

	if (need_actor(s, false))
		return -EINVAL;
	snprintf(line->word, sizeof(line->word), "%.40s", term_word(&s->terms));
	if (!variable_define(&s->terms, line->word) ||
	    read_terms(s, K(AT) | K(LENGTH) | K(ACCESS) | terms, 0))
		return -EINVAL;
	name_keys(s, (struct region_keys){ 0 });
	return need_room(s, line->value[KEY_AT], line->value[KEY_LENGTH]);
}

int read_region(struct script *s)
{
	return read_keyed(s, K(OTHER_PD) | K(DEREGISTERED));
}

void play_region(struct script *s)
{
	const struct wire_line *line = line_of(s);
	struct qp *qp = actor_of(s)->qp;
	uint64_t all = (unsigned)(IBV_ACCESS_LOCAL_WRITE | remote_access(qp->end));
	struct region_keys keys;
	int err = QP_CALL(qp, add_region,
			  GIVEN(line, DEREGISTERED) ? REGION_DEREGISTERED
			  : GIVEN(line, OTHER_PD)   ? REGION_OF_OTHER_PD
						    : REGION_VALID,
			  qp->facts.memory + line->value[KEY_AT],
			  VALUE_OR(line, LENGTH, actor_of(s)->memory - line->value[KEY_AT]),
			  (int)VALUE_OR(line, ACCESS, all), &keys);

	if (err)
		inconclusive(s->c, "line %u: cannot make the region: %s", script_line(s),
			     error_name(err));
	name_keys(s, keys);
}

int read_fill(struct script *s)
{
	struct wire_line *line = line_of(s);

	if (need_actor(s, false) ||
	    read_terms(s, K(AT) | K(LENGTH) | K(DATA) | K(FROM) | K(BYTES), 0))
		return -EINVAL;
	line->value[KEY_LENGTH] = VALUE_OR(line, BYTES, line->value[KEY_LENGTH]);
	return need_room(s, line->value[KEY_AT], line->value[KEY_LENGTH]);
}

void play_fill(struct script *s)
{
	const struct wire_line *line = line_of(s);
	const uint8_t *bytes = line_bytes(s, line->value[KEY_LENGTH]);
	struct qp *qp = actor_of(s)->qp;

	QP_CALL(qp, write, qp->facts.memory + line->value[KEY_AT], bytes, line->value[KEY_LENGTH]);
}
