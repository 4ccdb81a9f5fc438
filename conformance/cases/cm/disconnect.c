/* The end of a connection, in both roles. */
#include "conformance/check/cm/ways.h"

#include <stdio.h>

static void by_us(struct check *c)
{
	cm_disconnected(DRAFT(cm_connected(c), DREQ), RULE_CM_DISCONNECTS);
}

static struct cm *disconnecting(struct check *c)
{
	struct cm *cm = cm_connected(c);

	cm_do(cm, CM_DISCONNECT);
	EXPECT(cm, RULE_CM_DISCONNECTS, DREQ);
	return cm;
}

static void by_the_device(struct check *c)
{
	struct cm *cm = disconnecting(c);

	cm_send(cm_flipped(DRAFT(cm, DREP), FIRST_BIT(DREP, RemoteCommID)));
	cm_expect_no_event(cm, RULE_CM_MISMATCH);
	SEND(cm, DREP);
	EXPECT_EVENT(cm, RULE_CM_DISCONNECTS, DISCONNECTED);
	SEND(cm, DREP);
	cm_expect_no_event(cm, RULE_CM_DUPLICATE);
}

static void by_both(struct check *c)
{
	cm_disconnected(DRAFT(disconnecting(c), DREQ), RULE_CM_DISCONNECTS);
}

static void drep_lost(struct check *c)
{
	struct cm *cm = cm_connected(c);

	cm_disconnected(DRAFT(cm, DREQ), RULE_CM_DISCONNECTS);
	SEND(cm, DREQ);
	EXPECT(cm, RULE_CM_DUPLICATE, DREP);
	cm_expect_no_event(cm, RULE_CM_DUPLICATE);
}

static void stale_dreq(struct check *c)
{
	const struct ibc_field *const fields[] = { IBC_FIELD(DREQ, LocalCommID),
						   IBC_FIELD(DREQ, RemoteCommID),
						   IBC_FIELD(DREQ, RemoteQPN_EECN) };
	struct cm *cm = cm_connected(c);

	for (size_t i = 0; i < COUNT(fields); i++) {
		vary(c, "%s", fields[i]->name);
		cm_send(cm_flipped(DRAFT(cm, DREQ), 8U * IBC_MAD_HEADER_SIZE + fields[i]->offset));
		cm_expect_no_event(cm, RULE_CM_MISMATCH);
	}
	vary(c, NULL);
	cm_do(cm, CM_DRAIN);
	cm_disconnected(DRAFT(cm, DREQ), RULE_CM_MISMATCH);
}

CASES
{
	static const struct case_def cases[] = {
		{ "by-peer", "A DREQ ends the connection, and gets a DREP", .run = by_us },
		{ "by-device", "rdma_disconnect sends a DREQ, which only its own DREP ends, once",
		  .run = by_the_device },
		{ "crossed", "Two DREQs that cross end the connection", .run = by_both },
		{ "lost-drep", "A DREQ that comes again gets the DREP again", .run = drep_lost },
		{ "stale-dreq", "A DREQ with another ID or QP leaves the connection as it is",
		  .run = stale_dreq },
	};

	for (size_t i = 0; i < 2 * COUNT(cases); i++) {
		struct case_def def = cases[i / 2];
		char id[64];

		def.param = (long)(i % 2);
		snprintf(id, sizeof(id), "cm/%s/disconnect/%s",
			 def.param ? "listener" : "connector", def.id);
		def.id = id;
		def.wire = def.cm = true;
		case_add(&def);
	}
}
