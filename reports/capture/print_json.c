/* Written by hand: building a jansson object for each MAD costs many times the decoding. */
#include "reports/capture/print.h"

#include <string.h>

/* One step writes less than this: a key, and a value whose every character is escaped. */
enum {
	STEP = 3 * IBC_TEXT_MAX
};

struct json {
	FILE *out;
	char *at;
	char buf[4 * STEP];
};

static void flush(struct json *j)
{
	fwrite_unlocked(j->buf, 1, (size_t)(j->at - j->buf), j->out);
	j->at = j->buf;
}

static inline void step(struct json *j)
{
	if (j->at > j->buf + sizeof(j->buf) - STEP)
		flush(j);
}

static inline void put(struct json *j, const char *text)
{
	j->at = mempcpy(j->at, text, strlen(text));
}

/* Every value is followed by a comma, and the last one's makes way for the bracket. */
static inline void close_with(struct json *j, char bracket)
{
	j->at -= j->at[-1] == ',';
	*j->at++ = bracket;
	*j->at++ = ',';
}

static inline void put_key(struct json *j, const char *key)
{
	step(j);
	put(j, "\"");
	put(j, key);
	put(j, "\":");
}

static inline char *write_digits(char *at, uint64_t number)
{
	char *end = at + 1;

	for (uint64_t rest = number; rest >= 10; rest /= 10)
		end++;
	at = end;
	do
		*--at = (char)('0' + number % 10);
	while (number /= 10);
	return end;
}

static inline void put_number(struct json *j, const char *key, uint64_t number, bool quoted)
{
	put_key(j, key);
	put(j, quoted ? "\"" : "");
	j->at = write_digits(j->at, number);
	put(j, quoted ? "\"," : ",");
}

/* All text here is the library's, and so printable ASCII. */
static void put_string(struct json *j, const char *key, const char *text)
{
	char *at;

	put_key(j, key);
	at = j->at;
	*at++ = '"';
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			*at++ = '\\';
		*at++ = *text;
	}
	j->at = at;
	put(j, "\",");
}

static void put_name(struct json *j, const char *key, const char *name,
		     const struct ibc_field *field, const struct seen_mad *mad)
{
	char number[IBC_TEXT_MAX];

	if (!name) {
		struct ibc_value value = ibc_get_value(field, mad->bytes, mad->len);

		ibc_format_plain(field, &value, number, sizeof(number));
	}
	put_string(j, key, name ? name : number);
}

/* Most of the output is field names. Kept ready, each takes one copy of a fixed size. */
static inline char *write_name(char *at, const struct ibc_field *field)
{
	static struct key {
		const struct ibc_field *field;
		int len;
		char text[48];
	} keys[1024];
	struct key *key = &keys[(uintptr_t)field / sizeof(*field) % COUNT(keys)];

	if (key->field != field) {
		key->field = field;
		key->len = snprintf(key->text, sizeof(key->text), "\"%.44s\":", field->name);
	}
	memcpy(at, key->text, sizeof(key->text));
	return at + key->len;
}

/* A capture has few addresses, and two in each packet. */
static char *write_gid(char *at, const uint8_t *bytes)
{
	static struct address {
		struct ibc_gid gid;
		size_t len;
		char text[48];
	} addresses[256];
	struct address *known = &addresses[bytes[sizeof(known->gid) - 1]];

	if (!known->len || memcmp(&known->gid, bytes, sizeof(known->gid)) != 0) {
		memcpy(&known->gid, bytes, sizeof(known->gid));
		known->len = ibc_format_gid(&known->gid, known->text, sizeof(known->text));
	}
	memcpy(at, known->text, sizeof(known->text));
	return at + known->len;
}

static char *write_quoted(char *at, const struct ibc_field *field, const uint8_t *bytes, size_t len)
{
	*at++ = '"';
	if (field->kind == IBC_KIND_COUNTER) {
		at = write_digits(at, ibc_get(field, bytes, len));
	} else if (field->kind == IBC_KIND_GID) {
		at = write_gid(at, bytes + field->offset / 8);
	} else {
		struct ibc_value value = ibc_get_value(field, bytes, len);

		at += ibc_format_plain(field, &value, at, IBC_TEXT_MAX);
	}
	*at++ = '"';
	return at;
}

static void put_fields(struct json *j, const struct ibc_layout *layout, const uint8_t *bytes,
		       size_t len)
{
	IBC_FOR_EACH_FIELD(field, layout) {
		char text[IBC_TEXT_MAX], *at;

		if (!field_is_present(field, len))
			break;
		if (field->kind == IBC_KIND_TEXT) {
			struct ibc_value value = ibc_get_value(field, bytes, len);

			ibc_format_plain(field, &value, text, sizeof(text));
			put_string(j, field->name, text);
			continue;
		}
		step(j);
		at = write_name(j->at, field);
		if (field->width <= 32)
			at = write_digits(at, ibc_get(field, bytes, len));
		else
			at = write_quoted(at, field, bytes, len);
		*at++ = ',';
		j->at = at;
	}
}

static void put_object(struct json *j, const char *key, const struct ibc_layout *layout,
		       const uint8_t *bytes, size_t len)
{
	put_key(j, key);
	put(j, "{");
	put_fields(j, layout, bytes, len);
	close_with(j, '}');
}

static void put_packet(struct json *j, const struct ibc_packet *packet)
{
	static const char *const transports[] = { "InfiniBand", "RoCEv1", "RoCEv2" };
	const struct ibc_opcode *opcode = ibc_opcode(packet->bth.OpCode);
	size_t at = packet->bth_offset + IBC_SIZE(BTH);

	put(j, "\"packet\":{");
	put_string(j, "transport", transports[packet->transport]);
	if (packet->transport == IBC_TRANSPORT_INFINIBAND)
		put_object(j, "LRH", IBC_LAYOUT(LRH), packet->start, IBC_SIZE(LRH));
	if (packet->has_grh) {
		uint8_t grh[IBC_SIZE_GRH];

		ibc_GRH_encode(&packet->grh, grh, sizeof(grh), NULL);
		put_object(j, "GRH", IBC_LAYOUT(GRH), grh, sizeof(grh));
	}
	put_object(j, "BTH", IBC_LAYOUT(BTH), packet->start + packet->bth_offset, IBC_SIZE(BTH));
	for (const struct ibc_layout *const *h = opcode->headers; *h && at < packet->captured;
	     at += (*h++)->size)
		put_object(j, (*h)->name, *h, packet->start + at, packet->captured - at);
	if (opcode->name)
		put_string(j, "opcode", opcode->name);
	if (packet->tunnels)
		put_number(j, "tunnels", packet->tunnels, false);
	close_with(j, '}');
}

static void put_data(struct json *j, const struct ibc_shape *shape, const uint8_t *mad, size_t len)
{
	size_t end = shape->data_offset + data_len(shape, len);

	put(j, "\"data\":\"");
	for (size_t i = shape->data_offset; i < end; i++) {
		step(j);
		*j->at++ = "0123456789abcdef"[mad[i] >> 4];
		*j->at++ = "0123456789abcdef"[mad[i] & 15];
	}
	put(j, "\",");
}

static void put_records(struct json *j, const struct ibc_layout *layout, const uint8_t *mad,
			size_t len)
{
	size_t count = ibc_table_count(mad, len), stride = ibc_table_stride(mad, len);

	put(j, "\"records\":[");
	for (size_t i = 0; i < count; i++) {
		step(j);
		put(j, "{");
		put_fields(j, layout, mad + IBC_SA_DATA_OFFSET + i * stride, stride);
		close_with(j, '}');
	}
	close_with(j, ']');
}

static void put_mad(struct json *j, const struct placed_mad *placed)
{
	const struct seen_mad *mad = placed->seen;
	struct ibc_shape shape = ibc_mad_shape(mad->bytes, mad->len);
	const struct ibc_attribute *attribute = shape.attribute;
	const uint8_t *message = placed->message,
		      *ip = rdma_ip_header(&shape, mad->bytes, mad->len);
	size_t len = placed->message_len;

	put_name(j, "class", ibc_class_name(IBC_GET(MADHeader, MgmtClass, mad->bytes, mad->len)),
		 IBC_FIELD(MADHeader, MgmtClass), mad);
	put_name(j, "method", ibc_method_name(IBC_GET(MADHeader, Method, mad->bytes, mad->len)),
		 IBC_FIELD(MADHeader, Method), mad);
	put_name(j, "attribute", attribute ? attribute->name : NULL,
		 IBC_FIELD(MADHeader, AttributeID), mad);
	put(j, "\"header\":{");
	for (const struct ibc_part *p = shape.parts; p < shape.parts + shape.header_count; p++)
		if (p->offset < mad->len)
			put_fields(j, p->layout, mad->bytes + p->offset, mad->len - p->offset);
	close_with(j, '}');
	if (!message) {
		put(j, "\"fields\":{},");
	} else if (!attribute || len < shape.data_offset) {
		put(j, "\"fields\":{},");
		put_data(j, &shape, message, len);
	} else if (ibc_is_table(message, len)) {
		put_records(j, attribute->layout, message, len);
	} else {
		put_object(j, "fields", attribute->layout, message + shape.data_offset,
			   len - shape.data_offset);
	}
	if (ip)
		put_object(j, "RDMAIPHeader", IBC_LAYOUT(RDMAIPHeader), ip, IBC_SIZE(RDMAIPHeader));
}

static void put_problems(struct json *j, const struct mad_view *view)
{
	put(j, "\"problems\":[");
	for (size_t i = 0; i < view->problem_count && i < PRINT_MAX_PROBLEMS; i++) {
		const struct ibc_problem *problem = &view->problems[i];
		char text[IBC_TEXT_MAX];

		put(j, "{");
		put_string(j, "kind", ibc_problem_name(problem->kind));
		if (problem->field)
			put_string(j, "field", problem->field->name);
		ibc_format_problem(problem, text, sizeof(text));
		put_string(j, "message", text);
		close_with(j, '}');
	}
	close_with(j, ']');
}

void print_mad_json(FILE *out, const struct mad_view *view)
{
	const struct seen_mad *mad = view->mad.seen;
	struct json j;

	j.out = out;
	j.at = j.buf;
	put(&j, "{");
	if (mad->bytes)
		put_number(&j, "index", view->mad.index, view->mad.index > UINT32_MAX);
	put_number(&j, mad->unit, mad->position, mad->position > UINT32_MAX);
	if (mad->bytes || mad->packet)
		put_number(&j, "length", mad->bytes ? mad->len : mad->packet->sent_len, false);
	if (mad->timed)
		put_number(&j, "time_ns", mad->time_ns, true);
	if (mad->packet)
		put_packet(&j, mad->packet);
	if (view->mad.request)
		put_number(&j, "request", view->mad.request->index,
			   view->mad.request->index > UINT32_MAX);
	if (mad->bytes && view->bare) {
		put_string(&j, "attribute", view->bare->name);
		put(&j, "\"header\":{},");
		put_object(&j, "fields", view->bare, mad->bytes, mad->len);
	} else if (mad->bytes) {
		put_mad(&j, &view->mad);
	}
	if (view->linted)
		put_problems(&j, view);
	close_with(&j, '}');
	j.at[-1] = '\n';
	flush(&j);
}
