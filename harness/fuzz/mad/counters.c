/* The PMA's counters: the bounds within which each must lie after presets, resets and traffic. */
#include "conformance/check/mad/counters.h"
#include "harness/fuzz/mad/oracle.h"

#include <string.h>

#define PORT_SELECT IBC_FIELD(PortCounters, PortSelect)
/* What other traffic may add to a counter during one sequence, on a port that is called quiet. */
#define TRAFFIC_SLACK (1 << 20)

static uint64_t saturating_sum(const struct ibc_field *field, uint64_t a, uint64_t b)
{
	return b > ibc_field_max(field) - a ? ibc_field_max(field) : a + b;
}

static struct known_counter *known(struct known_counters *set, const struct ibc_field *field)
{
	return &set->all[field - set->layout->fields];
}

static void forget(struct known_counters *set)
{
	IBC_FOR_EACH_FIELD(field, set->layout)
		*known(set, field) = (struct known_counter){ .most = UINT64_MAX };
}

static struct known_counters *set_for(struct oracle *o, const struct ibc_layout *layout,
				      uint8_t port)
{
	struct known_counters *set = o->counters;

	while (set < o->counters + o->counter_sets && (set->layout != layout || set->port != port))
		set++;
	if (set == o->counters + o->counter_sets) {
		o->counter_sets++;
		set->layout = layout;
		set->port = port;
		forget(set);
	}
	return set;
}

/* Hardware may keep one counter behind several attributes. */
static void forget_other_layouts(struct oracle *o, const struct ibc_layout *layout)
{
	for (size_t i = 0; i < o->counter_sets; i++)
		if (o->counters[i].layout != layout)
			forget(&o->counters[i]);
}

static void settle(struct known_counter *k, const struct ibc_field *field, uint64_t value)
{
	k->least = value;
	k->traffic = 0;
	k->most = k->quiet ? saturating_sum(field, value, counts_traffic(field) ? TRAFFIC_SLACK : 0)
			   : UINT64_MAX;
}

void preset_from(struct oracle *o, const uint8_t *mad)
{
	const struct ibc_layout *layout = layout_in(mad);
	struct counter_preset presets[MAX_COUNTER_FIELDS];
	struct known_counters *set;
	size_t count = 0;
	bool exact;

	IBC_FOR_EACH_FIELD(field, layout)
		if (is_counter(o->c, field) && ibc_mad_get(field, mad, IBC_MAD_SIZE))
			presets[count++] =
				(struct counter_preset){ field,
							 ibc_mad_get(field, mad, IBC_MAD_SIZE) };
	if (!count)
		return;
	exact = stimulate(o->c, presets, count) == STIMULUS_EXACT;
	forget_other_layouts(o, layout);
	set = set_for(o, layout, o->facts[LOCAL_PORT]->node.port);
	if (!exact)
		forget(set);
	for (const struct counter_preset *p = presets; exact && p < presets + count; p++) {
		struct known_counter *k = known(set, p->counter);

		*k = (struct known_counter){ .kept_by = RULE_PMA_REPORTS,
					     .lowered_by = RULE_PMA_REPORTS,
					     .quiet = true };
		settle(k, p->counter, p->value);
	}
}

void count_crossing(struct oracle *o, const struct mad_exchange *x)
{
	const struct mad_facts *facts = o->facts[LOCAL_PORT];
	size_t segments = x->length > IBC_MAD_SIZE ? (x->length - IBC_SA_DATA_OFFSET -
						      1) / (IBC_MAD_SIZE - IBC_SA_DATA_OFFSET) +
							     1
						   : 1;

	if (!facts->node.local || x->from_peer)
		return;
	for (struct known_counters *set = o->counters; set < o->counters + o->counter_sets; set++)
		if (set->port == facts->node.port)
			IBC_FOR_EACH_FIELD(field, set->layout)
				known(set, field)->traffic +=
					sure_gain(o->c, field) *
					(strstr(field->name, "Rcv") ? segments : 1);
}

static void judge_counter(struct oracle *o, const struct mad_exchange *x,
			  const struct ibc_field *field, struct known_counter *k)
{
	uint64_t value = got(x, field);
	bool refused = k->kept_by == RULE_PMA_REFUSAL_INERT;
	bool could_wrap = !refused && counts_traffic(field) &&
			  ibc_field_max(field) - k->least < TRAFFIC_SLACK && value < TRAFFIC_SLACK;

	/* One that reads 0 there may have wrapped or been lost. Other sequences tell which. */
	if ((k->read || k->quiet) && (value || !could_wrap))
		(void)(require_field(o, could_wrap ? saturation_rule(field) : k->kept_by, x, field,
				     AT_LEAST, k->least) &&
		       require_field(o, refused ? k->kept_by : RULE_PMA_COUNTS, x, field, AT_LEAST,
				     saturating_sum(field, k->least, k->traffic)) &&
		       require_field(o, k->lowered_by, x, field, AT_MOST, k->most));
	k->quiet |= k->read && value && value == k->least && value < ibc_field_max(field) &&
		    !counts_traffic(field);
	k->read = true;
	k->kept_by = RULE_PMA_GET_KEEPS;
	k->lowered_by = RULE_PMA_REPORTS;
	settle(k, field, value);
}

static void judge_sum(struct oracle *o, const struct mad_exchange *x, const struct ibc_field *field)
{
	uint64_t sum = 0;

	for (struct known_counters *set = o->counters; set < o->counters + o->counter_sets; set++)
		if (set->layout == field->layout && set->port)
			sum = saturating_sum(field, sum, known(set, field)->least);
	require_field(o, RULE_PMA_ALL_PORTS, x, field, AT_LEAST, sum);
}

static void judge_read(struct oracle *o, const struct mad_exchange *x,
		       const struct ibc_layout *layout, uint8_t port)
{
	struct known_counters *set = port == IBC_ALL_PORTS ? NULL : set_for(o, layout, port);

	IBC_FOR_EACH_FIELD(field, layout) {
		if (!is_counter(o->c, field) || is_unkept(o->c, x, field))
			continue;
		if (set)
			judge_counter(o, x, field, known(set, field));
		else
			judge_sum(o, x, field);
	}
}

static bool selects(const struct mad_exchange *x, const struct ibc_field *field)
{
	const struct ibc_field *mask = ibc_mask_field(field->layout, field->mask);

	return mask && sent(x, mask) & field->mask_bits;
}

static void apply_reset(const struct mad_exchange *x, struct known_counters *set, bool addressed)
{
	IBC_FOR_EACH_FIELD(field, set->layout) {
		struct known_counter *k = known(set, field);
		bool cleared = addressed && selects(x, field);

		if (cleared || k->kept_by != RULE_PMA_REFUSAL_INERT)
			k->kept_by = addressed ? RULE_PMA_SELECT_ONLY : RULE_PMA_PORT_SELECT;
		if (cleared) {
			k->lowered_by = RULE_PMA_SELECT_CLEARS;
			settle(k, field, 0);
		}
	}
}

/* If what it selects is lower at the next read, this is to blame, whatever has come between. */
static void note_refused_reset(struct oracle *o, const struct mad_exchange *x,
			       const struct ibc_layout *layout)
{
	forget_other_layouts(o, layout);
	for (struct known_counters *set = o->counters; set < o->counters + o->counter_sets; set++)
		IBC_FOR_EACH_FIELD(field, layout)
			if (set->layout == layout && selects(x, field))
				known(set, field)->kept_by = RULE_PMA_REFUSAL_INERT;
}

static void judge_reset(struct oracle *o, const struct mad_exchange *x,
			const struct ibc_layout *layout, uint8_t port)
{
	forget_other_layouts(o, layout);
	for (struct known_counters *set = o->counters; set < o->counters + o->counter_sets; set++)
		if (set->layout == layout)
			apply_reset(x, set, set->port == port || port == IBC_ALL_PORTS);
}

/* For a port that the node has. */
static void judge_served(struct oracle *o, const struct mad_exchange *x,
			 const struct ibc_layout *layout)
{
	bool advertised = ibc_field_supported(IBC_FIELD(PortCountersExtended, PortXmitData),
					      &o->facts[LOCAL_PORT]->caps);

	if (layout == COUNTERS)
		require_status(o, RULE_MAD_SERVED, layout->name, x, IS, IBC_STATUS_OK);
	else if (layout == EXTENDED)
		require_status(o, advertised ? RULE_PMA_CAPABILITY : RULE_PMA_UNADVERTISED,
			       layout->name, x, advertised ? IS : IS_NOT, IBC_STATUS_OK);
	else if (!succeeded(x) && !mad_is_write(x->request) && !refuses_as_optional(x))
		require_status(o, RULE_PMA_OPTIONAL, layout->name, x, IS,
			       IBC_STATUS_BAD_METHOD_ATTRIBUTE);
}

/* Returns whether the request succeeded, and for ports that we can tell. */
static bool judge_port(struct oracle *o, const struct mad_exchange *x,
		       const struct ibc_layout *layout, uint8_t port)
{
	const struct mad_facts *facts = o->facts[LOCAL_PORT];
	bool all_ports = facts->caps.pma & IBC_PMA_CAP_ALL_PORT_SELECT;

	if (port == IBC_ALL_PORTS) {
		if (layout == COUNTERS)
			require_status(o, all_ports ? RULE_PMA_ALL_PORTS : RULE_PMA_UNADVERTISED,
				       "AllPortSelect", x, all_ports ? IS : IS_NOT, IBC_STATUS_OK);
		return succeeded(x) && all_ports;
	}
	if (port > facts->node.port_count) {
		require_status(o, RULE_PMA_PORT_SELECT, "missing", x, IS_NOT, IBC_STATUS_OK);
		return false;
	}
	if (port == facts->node.port)
		judge_served(o, x, layout);
	/* An adapter may take port 0, or its other port, to mean the one that was asked. */
	return succeeded(x) && (port == facts->node.port || (facts->node.is_switch && port));
}

uint64_t judge_counters(struct oracle *o, const struct mad_exchange *x)
{
	const struct ibc_layout *layout = layout_in(x->request);
	uint8_t port = (uint8_t)sent(x, PORT_SELECT);

	if (x->outcome != MAD_ANSWERED && !o->facts[LOCAL_PORT]->limits.no_default_reply)
		require(o, RULE_MAD_UNHANDLED_ANSWERED, layout->name,
			&(struct claim){ x, .what = CLAIM_ANSWERED, .value.number = true });
	if (x->outcome == MAD_ANSWERED && judge_port(o, x, layout, port)) {
		require_field(o, RULE_PMA_PORT_SELECT, x, port_select(layout), IS, port);
		(!mad_is_write(x->request) ? judge_read : judge_reset)(o, x, layout, port);
	} else if (mad_is_write(x->request) && !status_of(x)) {
		forget_other_layouts(o, NULL);
	} else if (mad_is_write(x->request)) {
		note_refused_reset(o, x, layout);
	}
	return (uint64_t)(port == o->facts[LOCAL_PORT]->node.port) |
	       (uint64_t)(port == IBC_ALL_PORTS) << 1 |
	       (uint64_t)__builtin_ffsll((long long)sent(x, port_select(layout) + 1)) << 2 |
	       (uint64_t) !!o->counter_sets << 10;
}
