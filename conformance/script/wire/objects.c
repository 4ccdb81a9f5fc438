/* Memory windows, and the script's multicast group. */
#include "conformance/check/verbs/multicast.h"
#include "conformance/check/verbs/span.h"
#include "conformance/script/wire/line.h"

int read_window(struct script *s)
{
	state_of_script(s)->has_result = true;
	if (read_keyed(s, K(TYPE)))
		return -EINVAL;
	return VALUE_OR(line_of(s), TYPE, IBV_MW_TYPE_1) ? 0 : REFUSE(&s->terms, "type is 1 or 2");
}

static struct object_facts made(struct script *s, struct object_spec spec)
{
	struct object_facts facts;
	int err = object_try(actor_of(s)->qp, spec, &facts);

	if (err)
		inconclusive(s->c, "line %u: cannot make the window: %s", script_line(s),
			     error_name(err));
	return facts;
}

/* Its region has no remote rights of its own. */
void play_window(struct script *s)
{
	const struct wire_line *line = line_of(s);
	struct qp *qp = actor_of(s)->qp;
	const int type = (int)VALUE_OR(line, TYPE, IBV_MW_TYPE_1);
	const struct object_facts region = made(
		s, (struct object_spec){ OBJECT_REGION, .address = qp->facts.memory,
					 .length = actor_of(s)->memory,
					 .access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND });
	struct object_facts window = made(s, (struct object_spec){ OBJECT_WINDOW, .type = type });
	struct ibv_send_wr bind = { WR_ID_BITS, .opcode = IBV_WR_BIND_MW,
				    .send_flags = IBV_SEND_SIGNALED };

	bind.bind_mw.mw = AS_POINTER(window.handle);
	bind.bind_mw.rkey = type == IBV_MW_TYPE_2 ? ibv_inc_rkey(window.rkey) : 0;
	bind.bind_mw.bind_info = (struct ibv_mw_bind_info){
		AS_POINTER(region.handle), qp->facts.memory + line->value[KEY_AT],
		VALUE_OR(line, LENGTH, actor_of(s)->memory - line->value[KEY_AT]),
		(unsigned)VALUE_OR(line, ACCESS, (unsigned)remote_access(qp->end))
	};
	note_result(s, QP_CALL(qp, post_send, &bind, POST_USUAL, &(int){ 0 }));
	object_change(qp, (struct object_spec){ .handle = window.handle }, &window);
	name_keys(s, (struct region_keys){ region.lkey, window.rkey });
}

static struct mcast *group_of(struct script *s)
{
	struct wire_script *v = state_of_script(s);

	if (!v->group)
		v->group = mcast_open(s->c, verbs_port(s->c)->local.port.link_layer !=
						    IBV_LINK_LAYER_ETHERNET);
	return v->group;
}

int read_attach(struct script *s)
{
	state_of_script(s)->has_result = true;
	return need_actor(s, false);
}

void play_attach(struct script *s)
{
	note_result(s, mcast_attach(group_of(s), actor_of(s)->qp));
}

int read_multicast(struct script *s)
{
	return need_actor(s, false);
}

void play_multicast(struct script *s)
{
	struct request *message = mcast_message(group_of(s));

	message->send.wr.ud.remote_qkey = actor_of(s)->qp->plan.qkey;
	wc_expect(wr_must_post(message), RULE_TRAFFIC, IBV_WC_SUCCESS);
}
