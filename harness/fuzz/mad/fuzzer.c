#include "harness/fuzz/mad/fuzzer.h"

#include "harness/fuzz/live/search.h"
#include "harness/fuzz/mad/oracle.h"
#include "harness/fuzz/mad/verbatim.h"
#include "harness/safety/in_flight.h"

#include <string.h>

/* Kinds of request, for session->was_silent: each flaw for each agent, and then each attribute. */
#define FIRST_ATTRIBUTE_KIND 64

static bool is_optional(const struct ibc_layout *layout)
{
	return is_counter_set(layout) && layout != IBC_LAYOUT(PortCounters);
}

static bool *silence_memory(const struct oracle *o, const struct mad_exchange *x, unsigned flaw)
{
	uint8_t kind = (uint8_t)(flaw ? mad_agent_of(x->request) * 16 + flaw
				      : FIRST_ATTRIBUTE_KIND + sent(x, HEADER(AttributeID)));

	return &o->attempt->session->was_silent[kind];
}

static bool has_multicast(const struct oracle *o)
{
	return o->facts[LOCAL_PORT]->caps.sa & IBC_SA_CAP_UD_MULTICAST;
}

static uint64_t judge(struct oracle *o, const struct mad_exchange *x, unsigned flaw)
{
	const struct ibc_layout *layout = layout_in(x->request);

	/* Of a class that is known only by its row, only the checks on every reply are made. */
	if (mad_agent_of(x->request) == AGENT_SERVICE)
		return 0;
	if (flaw) {
		judge_flawed(o, x);
		return flaw;
	}
	if (is_counter_set(layout))
		return judge_counters(o, x);
	if (layout != IBC_LAYOUT(MCMemberRecord))
		return judge_identity(o, x);
	if (!has_multicast(o))
		return 0;
	return !mad_is_write(x->request) ? judge_query(o, x) : judge_membership(o, x);
}

/* Returns whether it was sent. */
static bool send_request(struct oracle *o, struct mad_exchange *x, unsigned flaw)
{
	struct session *session = o->attempt->session;
	bool *was_silent = silence_memory(o, x, flaw);

	x->may_be_silent |= flaw || mad_agent_of(x->request) == AGENT_SERVICE ||
			    is_optional(layout_in(x->request));
	if (*was_silent && !o->reserved && !attempt_affords(o->attempt, &session->silence))
		return false;
	if (in_flight_add(x))
		broken(o->c, IN_FLIGHT_UNWRITABLE);
	try_all(o->c, &x, 1);
	if (x->outcome == MAD_WITHHELD)
		return false;
	session->requests++;
	*was_silent |= x->outcome == MAD_SILENT && !o->reserved;
	return true;
}

static void take_request(struct oracle *o, struct reserved_bits *reserved, size_t index,
			 struct mad_exchange *x)
{
	unsigned flaw = header_flaw(x);
	uint64_t kind, form;

	if (o->reserved)
		reserved_put_back(o, index, x);
	else
		reserved_take_out(o, reserved, index, x->request);
	if (!send_request(o, x, flaw))
		return;
	if (o->reserved)
		judge_reserved(o, index, x);
	else
		reserved->control[index] = x;
	if (o->lost_track)
		return;
	kind = judge(o, x, flaw);
	if (x->outcome == MAD_ANSWERED && mad_agent_of(x->request) == AGENT_SA)
		count_crossing(o, x);
	form = flaw ? 0 : sent(x, HEADER(Method)) << 16 | sent(x, HEADER(AttributeID));
	attempt_saw(o->attempt, scramble(kind) ^ (form << 32 | sent(x, HEADER(MgmtClass)) << 24 |
						  (uint64_t)x->outcome << 16 |
						  (flaw ? !status_of(x) : status_of(x))));
}

static void take_preset(struct oracle *o, bool *taken, const struct mad_step *step)
{
	if (!o->reserved)
		*taken = !o->facts[LOCAL_PORT]->absent[AGENT_PMA].kind &&
			 attempt_affords(o->attempt, &o->attempt->session->stimulus);
	if (*taken)
		preset_from(o, step->mad);
}

/* The second pass takes just the steps that the first did. Returns whether all went well. */
static bool run_pass(struct check *c, struct reserved_bits *reserved, bool *presets, bool with_bits)
{
	const struct attempt *attempt = attempt_of(c);
	const struct mad_step *steps = (const struct mad_step *)attempt->steps;
	struct oracle o;

	/* The counters are large, and each set is cleared when it is first used. */
	memset(&o, 0, offsetof(struct oracle, counters));
	o.counter_sets = 0;
	o.c = c;
	o.attempt = attempt;
	o.facts[LOCAL_PORT] = mad_facts(c);
	o.facts[PEER_PORT] = peer_facts(c);
	o.salt = (uint32_t)scramble(2 * (uint64_t)attempt->session->attempts + with_bits);
	o.reserved = with_bits ? reserved : NULL;
	new_subject(c);
	if (in_flight_begin_mads(o.facts[LOCAL_PORT], o.facts[PEER_PORT]))
		broken(c, IN_FLIGHT_UNWRITABLE);
	for (size_t i = 0; i < attempt->count && !o.lost_track; i++) {
		struct mad_exchange *x;

		if (steps[i].flags & STEP_PRESET && is_counter_set(layout_in(steps[i].mad)))
			take_preset(&o, &presets[i], &steps[i]);
		else if ((!with_bits || reserved->control[i]) && (x = bind_step(&o, &steps[i])))
			take_request(&o, reserved, i, x);
	}
	return !o.faulted;
}

static void run_sequence(struct check *c)
{
	const struct attempt *attempt = attempt_of(c);
	struct reserved_bits *reserved = check_alloc(c, sizeof(*reserved));
	bool presets[MAX_STEPS] = { false };

	if (attempt->session->verbatim && attempt->count &&
	    is_verbatim((const struct mad_step *)attempt->steps)) {
		run_verbatim(c);
		return;
	}
	if (run_pass(c, reserved, presets, false) && reserved_name(reserved, attempt->count)) {
		release_all(c);
		run_pass(c, reserved, presets, true);
	}
}

const struct fuzzer mad_fuzzer = { MAD_FUZZER_ID,     &mad_steps,      run_sequence, RULE_MAD_ALIVE,
				   in_flight_finding, &verbatim_steps, may_cut_off };

static void fuzz(struct check *c)
{
	const struct target *target = check_target(c);

	if (!target->mad)
		skip_at(c, target->no_mad);
	if (target->mad->facts.absent[AGENT_SA].kind && target->mad->facts.absent[AGENT_PMA].kind)
		skip_at(c, target->mad->facts.absent[AGENT_PMA]);
	for (enum mad_agent agent = AGENT_SA; agent <= AGENT_PMA; agent++) {
		const struct obstacle absent = target->mad->facts.absent[agent];

		if (absent.kind >= OBSTACLE_NO_ACCESS)
			doubt_for(c, absent.kind, "%s", absent.text);
	}
	search(c, &mad_fuzzer);
}

CASE(MAD_FUZZER_ID, "the SA and the PMA go on answering under fuzzing", fuzz,
     .allow = ALLOW_DISRUPT, .hidden = true,
     .changes = "sends malformed requests, joins its own groups and resets the port's counters")
