/* MADs for a target that nothing can harm. The tables say what is likely, and forbid nothing. */
#include "conformance/check/mad/classes.h"
#include "harness/fuzz/mutator/inputs.h"
#include "harness/fuzz/mutator/mad_steps.h"
#include "harness/fuzz/mutator/mutator.h"
#include "harness/fuzz/mutator/operands.h"

#include <endian.h>
#include <ibcodec/raw.h>
#include <string.h>

#define PUT(L, name, value) ibc_raw_mad_set(IBC_FIELD(L, name), mad, IBC_MAD_SIZE, value)
#define TAKE(L, name) IBC_MAD_GET(L, name, mad, IBC_MAD_SIZE)

static size_t data_start(const uint8_t *mad)
{
	return ibc_mad_shape(mad, IBC_MAD_SIZE).data_offset;
}

/* Most attributes are short, so their first bytes are the likeliest. */
static size_t any_place(struct random *r, const uint8_t *mad)
{
	return one_in(r, 3) ? random_below(r, IBC_MAD_SIZE)
			    : data_start(mad) + random_below(r, one_in(r, 2) ? 16 : 64);
}

static void put_bytes(uint8_t *mad, size_t at, const void *bytes, size_t size)
{
	memcpy(mad + at, bytes, at + size <= IBC_MAD_SIZE ? size : IBC_MAD_SIZE - at);
}

static void put_port(struct random *r, uint8_t *mad, size_t at, bool with_prefix)
{
	const uint64_t gid[] = { htobe64(STEP_PREFIX), htobe64(STEP_GUID + random_below(r, 2)) };

	put_bytes(mad, at, gid + !with_prefix, with_prefix ? sizeof(gid) : sizeof(*gid));
}

/* At one place, or again and again from there on, which tries many places in one request. */
static void put_operand(struct random *r, uint8_t *mad, uint64_t value)
{
	size_t size = value >> 32   ? 8
		      : value >> 16 ? 4
		      : value >> 8  ? 2
				    : 1,
	       at = any_place(r, mad);
	bool everywhere = one_in(r, 2);

	if (size < sizeof(value) && one_in(r, 4))
		size *= 2;
	value = one_in(r, 2) ? htole64(value) : htobe64(value << (64 - 8 * size));
	if (everywhere)
		at = (one_in(r, 4) ? random_below(r, data_start(mad)) : data_start(mad)) +
		     random_below(r, size);
	do
		put_bytes(mad, at, &value, size);
	while (everywhere && (at += size) < IBC_MAD_SIZE);
}

/* What has been given a value may be what lets the request in, so that is often spared. */
static void scatter(struct random *r, uint8_t *mad, size_t from, size_t to, unsigned one_byte_in)
{
	bool spare = one_in(r, 2);

	from += one_in(r, 2) ? random_below(r, 8) : 0;
	for (size_t at = from; at < to; at++)
		if (!(spare && mad[at]) && one_in(r, one_byte_in))
			mad[at] = (uint8_t)random_bits(r);
}

static uint8_t likely_method(struct random *r, uint8_t class)
{
	static const uint8_t methods[] = { IBC_METHOD_GET,	 IBC_METHOD_SET,
					   IBC_METHOD_GET_TABLE, IBC_METHOD_GET_TABLE,
					   IBC_METHOD_DELETE,	 IBC_METHOD_GET_MULTI };

	return methods[random_below(r, class == IBC_CLASS_SA ? COUNT(methods) : 2)];
}

static void make_segment(struct random *r, uint8_t *mad)
{
	if (!ibc_mad_shape(mad, IBC_MAD_SIZE).has_rmpp)
		return;
	PUT(RMPPHeader, RMPPVersion, 1);
	PUT(RMPPHeader, RMPPType, one_in(r, 2) ? IBC_RMPP_DATA : random_below(r, 6));
	PUT(RMPPHeader, RMPPFlags, IBC_RMPP_ACTIVE | random_below(r, 8));
	PUT(RMPPHeader, Data1, random_below(r, 4));
	PUT(RMPPHeader, Data2, random_below(r, one_in(r, 2) ? IBC_MAD_SIZE : 4 * IBC_MAD_SIZE));
	PUT(MADHeader, TransactionID, 1 + random_below(r, 2));
}

/* Nearly all that are assigned are low, and the target's own constants name the rest. */
static uint16_t any_attribute(struct random *r)
{
	uint64_t value;

	if (operand_pick(r, 3, &value) && value <= UINT16_MAX)
		return one_in(r, 2) ? (uint16_t)value : __builtin_bswap16((uint16_t)value);
	return (uint16_t)(one_in(r, 4) ? random_below(r, 0x100) : 0x10 + random_below(r, 0x30));
}

static void mutate_envelope(struct random *r, struct mad_step *step)
{
	uint8_t *mad = step->mad;

	switch (random_below(r, 8)) {
	case 0:
		PUT(MADHeader, AttributeID, any_attribute(r));
		break;
	case 1:
		PUT(MADHeader, Method, likely_method(r, TAKE(MADHeader, MgmtClass)));
		break;
	case 2:
	case 3:
		mad[IBC_FIELD(MADHeader, AttributeModifier)->offset / 8U + random_below(r, 4)] =
			(uint8_t)random_below(r, one_in(r, 2) ? 6 : 256);
		break;
	case 4:
		make_segment(r, mad);
		break;
	case 5:
		step->flags ^= one_in(r, 2) ? STEP_TRUSTED : STEP_FROM_PEER;
		break;
	default:
		mad[random_below(r, data_start(mad))] = (uint8_t)random_bits(r);
	}
}

/* Many changes to a header at once would mostly have the request refused at the door. */
static void mend_header(struct random *r, uint8_t *mad, const uint8_t *before)
{
	if (one_in(r, 8))
		return;
	memcpy(mad, before, IBC_FIELD(MADHeader, Status)->offset / 8U);
	PUT(MADHeader, AttributeID, IBC_MAD_GET(MADHeader, AttributeID, before, IBC_MAD_SIZE));
	if (!one_in(r, 4))
		PUT(MADHeader, AttributeModifier,
		    IBC_MAD_GET(MADHeader, AttributeModifier, before, IBC_MAD_SIZE));
}

static void mutate(struct random *r, uint8_t *bytes, size_t count)
{
	struct mad_step *step = (struct mad_step *)bytes;
	uint8_t *mad = step->mad;
	unsigned choice = random_below(r, 16);
	const struct mad_step before = *step;
	bool widely = false;
	uint64_t value;

	if (TAKE(MADHeader, MgmtClass) == IBC_CLASS_SA && one_in(r, 4)) /* of any record */
		PUT(SAHeader, ComponentMask,
		    TAKE(SAHeader, ComponentMask) ^
			    UINT64_C(1) << random_below(r, one_in(r, 2) ? 8 : 40));
	else if ((widely = operand_pick(r, 6, &value)))
		put_operand(r, mad, value);
	else if (choice < 4)
		mutate_once(r, mad, count ? step[-1].mad : NULL);
	else if (choice < 8)
		mutate_envelope(r, step);
	else if (choice < 10)
		mad[any_place(r, mad)] = (uint8_t)random_below(r, one_in(r, 2) ? 8 : 256);
	else if (choice < 12)
		scatter(r, mad, data_start(mad), IBC_MAD_SIZE, one_in(r, 4) ? 8 : 1);
	else if ((widely = choice < 13))
		scatter(r, mad, 0, data_start(mad), one_in(r, 4) ? 8 : 1);
	else if (choice < 14)
		put_port(r, mad, any_place(r, mad) & ~(size_t)7, one_in(r, 2));
	else
		mutate_attribute(r, mad);
	if (widely)
		mend_header(r, mad, before.mad);
}

/* Of the classes without a row, adapters serve congestion control most. */
static uint8_t other_class(struct random *r)
{
	return one_in(r, 2) ? IBC_CLASS_CC : (uint8_t)random_bits(r);
}

static void new_request(struct random *r, uint8_t *mad)
{
	static const uint8_t classes[] = { IBC_CLASS_SA,  IBC_CLASS_SA,	 IBC_CLASS_PMA,
					   IBC_CLASS_PMA, IBC_CLASS_SMP, IBC_CLASS_SMP_DIRECTED };
	uint8_t class = one_in(r, 6) ? other_class(r) : PICK(r, classes);
	const struct ibc_attribute *attribute =
		random_attribute(r, class == IBC_CLASS_SMP_DIRECTED ? IBC_CLASS_SMP : class);
	bool modest = one_in(r, 2);

	mad_request(mad, class, likely_method(r, class),
		    attribute && !one_in(r, 3) ? attribute->id : any_attribute(r));
	if (!layout_in(mad) || one_in(r, TAKE(MADHeader, Method) == IBC_METHOD_SET ? 8 : 2))
		return;
	IBC_FOR_EACH_FIELD(field, layout_in(mad)) {
		if (field->kind == IBC_KIND_GID)
			put_port(r, mad, data_start(mad) + field->offset / 8U, true);
		else if (!strcmp(field->name, "PortSelect") && !one_in(r, 4))
			ibc_mad_set(field, mad, IBC_MAD_SIZE, 1);
		else if (field->width <= 64 && field->kind != IBC_KIND_SECRET)
			ibc_mad_set(field, mad, IBC_MAD_SIZE,
				    modest || one_in(r, 2) ? random_below(r, one_in(r, 2) ? 4 : 8)
							   : defined_value(r, field));
	}
}

/* The other form knows how to build a group, and names its ports in a way of its own. */
static void borrow_step(struct random *r, struct mad_step *step)
{
	mad_steps.generate(r, (uint8_t *)step, 0);
	if (layout_in(step->mad) == IBC_LAYOUT(MCMemberRecord))
		put_port(r, step->mad, IBC_SA_DATA_OFFSET + sizeof(struct ibc_gid), true);
}

static void generate(struct random *r, uint8_t *bytes, size_t count)
{
	struct mad_step *step = (struct mad_step *)bytes;

	if (count && one_in(r, 3)) {
		*step = *(step - 1 - random_below(r, count));
		mutate(r, bytes, count);
	} else {
		if (one_in(r, 8))
			borrow_step(r, step);
		else
			new_request(r, step->mad);
		step->flags = STEP_VERBATIM | (one_in(r, 2) ? STEP_TRUSTED : 0);
	}
	while (!one_in(r, 3))
		mutate(r, bytes, count);
}

static void plain(const uint8_t *bytes, uint8_t *plain_bytes)
{
	const uint8_t *mad = ((const struct mad_step *)bytes)->mad;
	struct mad_step *out = (struct mad_step *)plain_bytes;

	out->flags = STEP_VERBATIM;
	mad_request(out->mad, TAKE(MADHeader, MgmtClass), TAKE(MADHeader, Method),
		    TAKE(MADHeader, AttributeID));
}

const struct step_form verbatim_steps = {
	sizeof(struct mad_step), .shortest = 7, .fresh = 25, generate, mutate, plain, .bursts = true
};

size_t mutate_agent(struct random *r, uint8_t *data, size_t size, size_t room)
{
	bool verbatim = size && is_verbatim((const struct mad_step *)data);

	if (one_in(r, 5))
		return mutate_steps(verbatim ? &mad_steps : &verbatim_steps, r, data, 0, room);
	return mutate_steps(verbatim ? &verbatim_steps : &mad_steps, r, data, size, room);
}
