/* CM messages about connections that the device does not have. */
#include "conformance/check/cm/ways.h"

/* Our first DREP may have been lost, so the device cannot know that the DREQ is not a retry. */
static void unknown_dreq(struct check *c)
{
	SEND(cm_of(c), DREQ);
	EXPECT(cm_of(c), RULE_CM_STRAY_DREQ, DREP);
}

static void unknown_rep(struct check *c)
{
	struct cm *cm = cm_of(c);

	SEND(cm, REP);
	if (cm_expect_within(cm, RULE_CM_TELLS_PEER, IBC_LAYOUT(REJ), AT_ONCE_US))
		cm_expect_field(cm, RULE_CM_TELLS_PEER, IBC_FIELD(REJ, Reason), REJ_COMM_ID);
}

/* Each would change the connection if it were for this one. */
static void other_connection(struct check *c)
{
	struct cm *cm = cm_listening(c);
	const struct ibc_layout *const layouts[] = { IBC_LAYOUT(RTU), IBC_LAYOUT(REJ) };

	cm_accepted(DRAFT(cm, REQ), RULE_CM_CONNECTS);
	for (size_t i = 0; i < COUNT(layouts); i++) {
		vary(c, "%s", layouts[i]->name);
		cm_send(cm_flipped(cm_draft(cm, layouts[i]), FIRST_BIT(RTU, RemoteCommID)));
		cm_expect_no_event(cm, RULE_CM_MISMATCH);
	}
	vary(c, NULL);
	SEND(cm, RTU);
	EXPECT_EVENT(cm, RULE_CM_MISMATCH, ESTABLISHED);
}

CM_CASE("cm/stray/dreq", "A DREQ for a connection that is gone gets a DREP", unknown_dreq)
CM_CASE("cm/stray/rep", "A REP that no REQ asked for gets a REJ", unknown_rep)
CM_CASE("cm/stray/other-id", "An RTU or a REJ for another ID leaves a connection as it is",
	other_connection)
