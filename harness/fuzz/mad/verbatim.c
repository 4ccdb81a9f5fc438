#include "harness/fuzz/mad/verbatim.h"

#include "conformance/check/mad/exchange.h"
#include "harness/fuzz/live/attempt.h"
#include "harness/fuzz/mutator/mad_steps.h"
#include "harness/safety/in_flight.h"

#include <endian.h>
#include <string.h>

#define GUID_BYTES 8

static void put_guid(uint8_t *mad, uint64_t stand_in, const struct mad_facts *port)
{
	stand_in = htobe64(stand_in);
	for (uint8_t *at = mad; at < mad + IBC_MAD_SIZE; at += GUID_BYTES)
		if (!memcmp(at, &stand_in, GUID_BYTES))
			memcpy(at, port->gid.raw + GUID_BYTES, GUID_BYTES);
}

/* A refusal says little of what was asked, or each wrong value would count as a new behaviour. */
static uint64_t behaviour_of(const struct mad_exchange *x)
{
	uint64_t kind = (uint64_t)mad_agent_of(x->request) << 16 | status_of(x);
	uint64_t id = sent(x, IBC_FIELD(MADHeader, AttributeID));

	if (x->outcome != MAD_ANSWERED || sent(x, IBC_FIELD(MADHeader, Status)))
		return 0;
	if (status_of(x) || id > UINT8_MAX || !ibc_method_name(method_of(x)) ||
	    !mad_class_of(x->request)->number)
		return ~kind;
	return ~(kind | id << 32 | (uint64_t)method_of(x) << 48);
}

bool may_cut_off(const uint8_t *step)
{
	const uint8_t *mad = ((const struct mad_step *)step)->mad;
	uint64_t id = IBC_MAD_GET(MADHeader, AttributeID, mad, IBC_MAD_SIZE);

	return mad_agent_of(mad) == AGENT_SMA && mad_is_write(mad) &&
	       (id == IBC_ATTR(PortInfo) || id == IBC_ATTR(P_KeyTable));
}

void run_verbatim(struct check *c)
{
	const struct attempt *attempt = attempt_of(c);
	const struct mad_step *steps = (const struct mad_step *)attempt->steps;
	const struct mad_facts *local = mad_facts(c), *peer = peer_facts(c);

	if (in_flight_begin_mads(local, peer))
		broken(c, IN_FLIGHT_UNWRITABLE);
	for (const struct mad_step *step = steps; step < steps + attempt->count; step++) {
		struct mad_exchange *x = request(c, 0, 0, 0);

		memcpy(x->request, step->mad, IBC_MAD_SIZE);
		put_guid(x->request, STEP_GUID, local);
		put_guid(x->request, STEP_GUID + 1, peer ? peer : local);
		x->verbatim = x->may_be_silent = true;
		x->from_peer = step->flags & STEP_FROM_PEER && peer &&
			       mad_agent_of(x->request) == AGENT_SA;
		x->trusted = step->flags & STEP_TRUSTED && mad_agent_of(x->request) == AGENT_SA;
		if (in_flight_add(x))
			broken(c, IN_FLIGHT_UNWRITABLE);
		if (!ask_if_able(c, x))
			continue;
		attempt->session->requests++;
		attempt_saw(attempt, behaviour_of(x));
		if (x->cut_off) {
			attempt->session->suspect = true;
			return;
		}
		attempt_took(attempt, (const uint8_t *)step);
	}
	expect(c, RULE_MAD_ALIVE, true, "target", "", "alive");
}
