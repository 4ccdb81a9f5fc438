/* Requests whose header is wrong, whatever their attribute says. */
#include "harness/fuzz/mad/oracle.h"

enum flaw {
	WELL_FORMED,
	BAD_BASE_VERSION,
	BAD_CLASS_VERSION,
	BAD_METHOD,
	BAD_ATTRIBUTE,
	BAD_MODIFIER,
	STATUS_SET,
	OBSCURE, /* the rules that we have say nothing of it */
	MANY_FLAWS,
};

static bool has_method(const struct mad_exchange *x, const struct ibc_layout *layout)
{
	uint64_t method = method_of(x);

	if (method == IBC_METHOD_GET_TABLE)
		return mad_agent_of(x->request) == AGENT_SA;
	if (method == IBC_METHOD_SET && is_counter_set(layout))
		return true;
	return method == IBC_METHOD_GET ||
	       (layout == IBC_LAYOUT(MCMemberRecord) &&
		(method == IBC_METHOD_SET || method == IBC_METHOD_DELETE));
}

static bool is_judged(const struct ibc_layout *layout)
{
	static const struct ibc_layout *const others[] = {
		IBC_LAYOUT(MCMemberRecord), IBC_LAYOUT(ClassPortInfo),	 IBC_LAYOUT(NodeRecord),
		IBC_LAYOUT(PortInfoRecord), IBC_LAYOUT(NodeDescription), IBC_LAYOUT(NodeInfo),
		IBC_LAYOUT(PortInfo),
	};

	for (size_t i = 0; i < COUNT(others); i++)
		if (layout == others[i])
			return true;
	return is_counter_set(layout);
}

unsigned header_flaw(const struct mad_exchange *x)
{
	const struct ibc_layout *layout = layout_in(x->request);
	uint64_t id = sent(x, HEADER(AttributeID)), modifier = sent(x, HEADER(AttributeModifier));
	/* Every attribute that is assigned has an id of one byte. */
	bool unassigned = !id || id > UINT8_MAX;
	bool modifier_unused = layout == IBC_LAYOUT(PortCounters) || layout == IBC_LAYOUT(NodeInfo);
	const bool has[] = {
		[BAD_BASE_VERSION] = sent(x, HEADER(BaseVersion)) != IBC_BASE_VERSION,
		[BAD_CLASS_VERSION] =
			sent(x, HEADER(ClassVersion)) != mad_class_of(x->request)->version,
		[BAD_METHOD] = !has_method(x, layout),
		[BAD_ATTRIBUTE] = unassigned,
		[BAD_MODIFIER] = modifier && modifier_unused,
		[STATUS_SET] = ibc_mad_status(x->request, IBC_MAD_SIZE),
		[OBSCURE] = (!unassigned && !is_judged(layout) &&
			     !(layout && mad_agent_of(x->request) == AGENT_SERVICE)) ||
			    (modifier && !modifier_unused &&
			     (layout != IBC_LAYOUT(PortInfo) || modifier > UINT8_MAX)),
	};
	enum flaw found = WELL_FORMED;

	for (enum flaw flaw = BAD_BASE_VERSION; flaw < COUNT(has); flaw++)
		if (has[flaw])
			found = found ? MANY_FLAWS : flaw;
	return found;
}

static void judge_status(struct oracle *o, const struct mad_exchange *x)
{
	const struct ibc_layout *layout = layout_in(x->request);

	/* The port cannot tell these from an echo, and so has not asked again. */
	if (status_of(x) == IBC_STATUS_BUSY || status_of(x) == IBC_STATUS_REDIRECT)
		return;
	/* Only where the reply is sure to be a success. */
	if (layout == IBC_LAYOUT(ClassPortInfo) || layout == IBC_LAYOUT(NodeInfo))
		require_status(o, RULE_MAD_REQUEST_STATUS, NULL, x, IS, IBC_STATUS_OK);
}

void judge_flawed(struct oracle *o, const struct mad_exchange *x)
{
	static const struct {
		const char *field;
		enum rule_id rule;
		uint16_t status;
	} refusals[] = {
		[BAD_BASE_VERSION] = { "BaseVersion", RULE_MAD_BAD_VERSION,
				       IBC_STATUS_BAD_VERSION },
		[BAD_CLASS_VERSION] = { "ClassVersion", RULE_MAD_BAD_VERSION,
					IBC_STATUS_BAD_VERSION },
		[BAD_METHOD] = { "Method", RULE_MAD_BAD_METHOD, IBC_STATUS_BAD_METHOD },
		[BAD_ATTRIBUTE] = { "AttributeID", RULE_MAD_BAD_ATTRIBUTE,
				    IBC_STATUS_BAD_METHOD_ATTRIBUTE },
		[BAD_MODIFIER] = { "AttributeModifier", RULE_MAD_UNUSED_MODIFIER,
				   IBC_STATUS_BAD_VALUE },
	};
	enum flaw flaw = header_flaw(x);
	bool sa = mad_agent_of(x->request) == AGENT_SA;

	o->lost_track |= mad_is_write(x->request);
	/* A route to our own port goes round the kernel's check, on which a driver relies. */
	if (flaw == BAD_BASE_VERSION && sent(x, HEADER(MgmtClass)) == IBC_CLASS_SMP_DIRECTED &&
	    o->facts[LOCAL_PORT]->limits.checks_base_version)
		return;
	if (x->outcome != MAD_ANSWERED) {
		if (flaw == BAD_ATTRIBUTE && !sa && !o->facts[LOCAL_PORT]->limits.no_default_reply)
			require(o, RULE_MAD_UNHANDLED_ANSWERED, refusals[flaw].field,
				&(struct claim){ x, .what = CLAIM_ANSWERED, .value.number = true });
	} else if (flaw == STATUS_SET) {
		judge_status(o, x);
	} else if (flaw < COUNT(refusals) &&
		   require_status(o, refusals[flaw].rule, refusals[flaw].field, x, IS_NOT, 0)) {
		bool excused = refusal_fits(x, refusals[flaw].status) ||
			       (status_of(x) == IBC_STATUS_BAD_VALUE &&
				sent(x, HEADER(AttributeModifier))) ||
			       (status_of(x) == IBC_STATUS_BAD_VALUE &&
				is_counter_set(layout_in(x->request)) &&
				sent(x, IBC_FIELD(PortCounters, PortSelect)) !=
					o->facts[LOCAL_PORT]->node.port);

		if (!excused)
			require_status(o, RULE_MAD_REFUSAL_CODE, refusals[flaw].field, x, IS,
				       refusals[flaw].status);
	}
}
