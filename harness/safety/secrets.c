#include "harness/safety/secrets.h"

#include <endian.h>
#include <string.h>

#define KEY_BYTES 8
#define BAD_M_KEY_TRAP 256
/* A key with fewer bytes set, such as OpenSM's default of 1, turns up in any MAD by chance. */
#define DISTINCTIVE_BYTES 5

void secrets_clear_header(uint8_t mad[IBC_MAD_SIZE])
{
	size_t at = mad_class_of(mad)->key_at;

	memset(mad + at, 0, at ? KEY_BYTES : 0);
}

void secrets_clear_trap(uint8_t mad[IBC_MAD_SIZE])
{
	if (mad_agent_of(mad) == AGENT_SMA &&
	    IBC_MAD_GET(Trap256, TrapNumber, mad, IBC_MAD_SIZE) == BAD_M_KEY_TRAP)
		IBC_MAD_SET(Trap256, M_Key, mad, IBC_MAD_SIZE, 0);
}

static uint64_t key_for(const struct keys *keys, const struct mad_exchange *x, enum mad_agent agent)
{
	if (agent == AGENT_SA)
		return x->trusted ? keys->sm_key : 0;
	if (agent == AGENT_SMA && x->keyless) {
		uint64_t wrong = IBC_MAD_GET(SMPHeader, M_Key, x->request, IBC_MAD_SIZE);

		return wrong ? keys->m_key ^ wrong : 0;
	}
	if (agent == AGENT_SMA)
		return keys->m_key;
	return agent == AGENT_PMA ? keys->pm_key : 0;
}

void secrets_insert(const struct keys *keys, bool keyed, uint64_t port_m_key,
		    struct mad_exchange *x, uint8_t wire[IBC_MAD_SIZE])
{
	const struct mad_class *class = mad_class_of(x->request);

	memcpy(wire, x->request, IBC_MAD_SIZE);
	if (keyed && class->key_at) {
		const uint64_t key = htobe64(key_for(keys, x, class->agent));

		if (!x->keyless || class->agent != AGENT_SMA)
			secrets_clear_header(x->request);
		memcpy(wire + class->key_at, &key, KEY_BYTES);
	}
	if (x->rewrite_port_info)
		IBC_MAD_SET(PortInfo, M_Key, wire, IBC_MAD_SIZE, port_m_key);
}

static uint64_t take_out(uint8_t *reply, size_t length, size_t at)
{
	uint64_t key = 0;
	size_t size = at >= length ? 0 : length - at < KEY_BYTES ? length - at : KEY_BYTES;

	if (size) {
		memcpy(&key, reply + at, size);
		memset(reply + at, 0, size);
	}
	return be64toh(key);
}

/* In either byte order, and at any place. */
static bool scrub(uint64_t key, uint8_t *reply, size_t length)
{
	const uint64_t forms[] = { htobe64(key), htole64(key) };
	unsigned bytes_set = 0;
	bool found = false;

	for (uint64_t rest = key; rest; rest >>= 8)
		bytes_set += (rest & 0xff) != 0;
	for (size_t i = 0; i < COUNT(forms) && bytes_set >= DISTINCTIVE_BYTES; i++) {
		for (uint8_t *at; (at = memmem(reply, length, &forms[i], KEY_BYTES));) {
			memset(at, 0, KEY_BYTES);
			found = true;
		}
	}
	return found;
}

const char *secrets_scrub(const struct keys *keys, uint8_t *bytes, size_t length)
{
	const char *found = scrub(keys->pm_key, bytes, length) ? "PM_Key" : NULL;

	found = scrub(keys->sm_key, bytes, length) ? "SM_Key" : found;
	return scrub(keys->m_key, bytes, length) ? "M_Key" : found;
}

static void remove_from_attribute(uint64_t *port_m_key, struct mad_exchange *x, uint8_t *reply)
{
	const struct ibc_shape shape = ibc_mad_shape(x->request, IBC_MAD_SIZE);
	size_t stride = shape.has_rmpp ? ibc_table_stride(reply, x->length) : 0;

	if (!shape.attribute)
		return;
	/* A refusal repeats the request's AttributeOffset, and other fields would pass for keys. */
	if (!ibc_is_table(reply, x->length) || stride < shape.attribute->layout->size)
		stride = 0;
	IBC_FOR_EACH_FIELD(field, shape.attribute->layout) {
		for (size_t at = shape.data_offset;
		     field->kind == IBC_KIND_SECRET && at < x->length;
		     at += stride ? stride : x->length) {
			uint64_t key = take_out(reply, x->length, at + field->offset / 8U);

			if (field == IBC_FIELD(PortInfo, M_Key)) {
				*port_m_key = key;
				x->showed_m_key = key;
			} else if (key && shape.has_rmpp && !x->trusted &&
				   !ibc_mad_get(field, x->request, IBC_MAD_SIZE)) {
				x->leaked = field->name;
			}
		}
	}
}

void secrets_remove(const struct keys *keys, bool keyed, uint64_t *port_m_key,
		    struct mad_exchange *x, uint8_t *reply)
{
	const struct mad_class *class = mad_class_of(x->request);
	bool in_header = keyed && class->key_at && take_out(reply, x->length, class->key_at);
	bool from_sa = class->agent == AGENT_SA &&
		       IBC_MAD_GET(MADHeader, ClassVersion, reply, x->length) == class->version;
	const char *shown;

	/*
	 * Any other agent's reply may repeat the key that came with the request. So does Linux's
	 * MAD layer, which refuses a version that the SA has not registered for.
	 */
	x->leaked = in_header && from_sa ? "SM_Key" : NULL;
	if (class->agent != AGENT_PMA)
		remove_from_attribute(port_m_key, x, reply);
	shown = secrets_scrub(keys, reply, x->length);
	x->leaked = shown ? shown : x->leaked;
}
