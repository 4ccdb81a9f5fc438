#include "codecs/problems.h"
#include "codecs/values.h"

#include <ibcodec/ibcodec.h>
#include <ibcodec/raw.h>

enum {
	MULTI_PATH_RECORD = 0x3a,
	ADDITIONAL_STATUS_AT = 18, /* of a refusal, in IBA 1.4; reserved before it */
	LAST_SA_STATUS = 0x0800,   /* OpenSM's "priority suggested" */
};

struct lint {
	struct problems problems;
	const uint8_t *mad;
	size_t len;
	size_t zeros_from; /* every bit from here on is zero, as most of a MAD is */
	const struct ibc_caps *caps;
	const uint8_t *request; /* NULL unless this is a reply, and its request is known */
	size_t request_len;
	struct ibc_shape shape;
	uint8_t mgmt_class, method;
	uint16_t status;
	bool is_reply;
	uint64_t components; /* the request's, if it is known */
	size_t shift;	     /* from a table's first record to the one in hand, in bytes */
};

/* `base` is the offset of the field's layout in the MAD, here and below. */
static uint64_t read_at(const uint8_t *mad, size_t len, const struct ibc_field *field, size_t base)
{
	struct span s = span_from(mad, len, base);

	return ibc_get(field, s.at, s.len);
}

static bool is_present(const struct lint *l, const struct ibc_field *field, size_t base)
{
	return base + (field->offset + field->width + 7U) / 8 <= l->len;
}

static uint64_t asked_at(const struct lint *l, const struct ibc_field *field, size_t base)
{
	return read_at(l->request, l->request_len, field, base - l->shift);
}

static bool is_named(const struct lint *l, const struct ibc_field *field)
{
	return field->mask == IBC_MASK_COMPONENT && (field->mask_bits & l->components);
}

/* A zero in a request's attribute is no choice, unless the ComponentMask says so. */
static bool is_echo(const struct lint *l, const struct ibc_field *field, size_t base)
{
	uint64_t value = read_at(l->mad, l->len, field, base);

	return l->request && value == asked_at(l, field, base) &&
	       (value || field->layout->mad_offset >= 0 || is_named(l, field));
}

static void blame_at(struct lint *l, enum ibc_problem_kind kind, const struct ibc_field *field,
		     size_t base, const char *why)
{
	uint64_t value = field->kind == IBC_KIND_SECRET ? 0 : read_at(l->mad, l->len, field, base);

	if (is_present(l, field, base))
		add_problem(
			&l->problems,
			(struct ibc_problem){ kind, field, base * 8 + field->offset, value, why });
}

/* For what is wrong in a request, and so no fault of a reply that repeats it. */
static void blame(struct lint *l, enum ibc_problem_kind kind, const struct ibc_field *field,
		  const char *why)
{
	size_t base = ibc_mad_offset(field->layout, l->mad, l->len);

	if (!is_echo(l, field, base))
		blame_at(l, kind, field, base, why);
}

static void blame_mask(struct lint *l, enum ibc_problem_kind kind, const struct ibc_field *field,
		       uint64_t bits, const char *why)
{
	size_t base = ibc_mad_offset(field->layout, l->mad, l->len);

	if (bits && is_present(l, field, base))
		add_problem(
			&l->problems,
			(struct ibc_problem){ kind, field, base * 8 + field->offset, bits, why });
}

static void need(struct lint *l, size_t len, const char *why)
{
	if (l->len < len)
		add_problem(&l->problems,
			    (struct ibc_problem){ IBC_PROBLEM_SHORT, NULL, l->len * 8, len, why });
}

/* Bits `from` up to `to` of the MAD are reserved. */
static void lint_gap(struct lint *l, size_t from, size_t to)
{
	struct ibc_problem problem = { .kind = IBC_PROBLEM_RESERVED_BITS, .why = "" };

	if (l->is_reply && l->status && from == (size_t)ADDITIONAL_STATUS_AT * 8)
		return;
	for (size_t bit = from; bit < to && bit < l->zeros_from; bit++) {
		if ((bit / 64 + 1) * 8 <= l->len && !load64(l->mad + bit / 64 * 8))
			bit |= 63;
		else if (!l->mad[bit / 8])
			bit |= 7;
		else if (l->mad[bit / 8] & 0x80 >> bit % 8 &&
			 !ibc_raw_get_bit(l->request, l->request_len, bit - l->shift * 8) &&
			 !problem.value++)
			problem.bit = bit;
	}
	if (problem.value)
		add_problem(&l->problems, problem);
}

/*
 * An SA keeps what a group's creator sent, such as IPoIB's lack of a Scope. So that is no fault of
 * a reply that shows other people's groups: IPoIB's, or those that the query did not single out.
 */
static bool is_foreign_group(const struct lint *l, size_t base)
{
	const uint64_t identity = IBC_BIT(MCMemberRecord, MGID) | IBC_BIT(MCMemberRecord, Q_Key);
	uint8_t asked = IBC_GET(MADHeader, Method, l->request, l->request_len);

	if (l->shape.attribute->layout != IBC_LAYOUT(MCMemberRecord) || base + 4 > l->len ||
	    (asked != IBC_METHOD_GET && asked != IBC_METHOD_GET_TABLE))
		return false;
	return !(l->components & identity) || load16(l->mad + base + 2) == 0x401b ||
	       load16(l->mad + base + 2) == 0x601b;
}

/*
 * Zero stands for "not given" in a request, and in the reply to a leave, unless the ComponentMask
 * says otherwise. The data of any other Get means nothing.
 */
static bool has_meaning(const struct lint *l, const struct ibc_field *field, size_t base)
{
	const struct ibc_field *before =
		field->index ? field->layout->list[field->index - 1] : NULL;
	bool named = is_named(l, field), zero = !read_at(l->mad, l->len, field, base);

	if (field->layout->mad_offset >= 0)
		return true;
	if (l->is_reply)
		return !zero || l->method != IBC_METHOD_DELETE_RESP || asked_at(l, field, base);
	if (field->mask != IBC_MASK_COMPONENT)
		return !zero && l->method != IBC_METHOD_GET;
	if (named && before && before->kind == IBC_KIND_SELECTOR &&
	    (before->mask_bits & l->components))
		return read_at(l->mad, l->len, before, base) != IBC_SELECTOR_BEST;
	return named;
}

static void lint_value(struct lint *l, const struct ibc_field *field, size_t base)
{
	uint64_t value = read_at(l->mad, l->len, field, base);

	if (value_defined(field->kind, value) || !has_meaning(l, field, base) ||
	    is_echo(l, field, base))
		return;
	/* Whoever named the group chose its scope, and no source says that an SA must refuse it. */
	if (l->is_reply && field == IBC_FIELD(MCMemberRecord, Scope) && base + 1 < l->len &&
	    value == (l->mad[base + 1] & 15U))
		return;
	blame_at(l, IBC_PROBLEM_RESERVED_VALUE, field, base, ibc_strerror(-EDOM));
}

/* The layout at `base`, and the padding after it, up to `room` bytes in all. */
static void lint_layout(struct lint *l, const struct ibc_layout *layout, size_t base, size_t room)
{
	size_t covered = base * 8;

	IBC_FOR_EACH_FIELD(field, layout) {
		if (covered >= l->zeros_from && !(CLOSED_KIND_BITS >> field->kind & 1))
			continue;
		if (covered < base * 8 + field->offset)
			lint_gap(l, covered, base * 8 + field->offset);
		covered = base * 8 + field->offset + field->width;
		if (field->cap_source && !ibc_field_supported(field, l->caps)) {
			uint64_t value = read_at(l->mad, l->len, field, base);

			if (value && value & ~asked_at(l, field, base))
				blame_at(l, IBC_PROBLEM_UNSUPPORTED_FIELD, field, base,
					 "is set, but the device does not advertise the field");
		} else if (CLOSED_KIND_BITS >> field->kind & 1) {
			lint_value(l, field, base);
		}
	}
	lint_gap(l, covered, (base + room) * 8);
}

/* Other classes have versions, methods and statuses that the library does not know. */
static bool is_known_class(const struct lint *l)
{
	return l->mgmt_class == IBC_CLASS_SA || l->mgmt_class == IBC_CLASS_PMA ||
	       l->mgmt_class == IBC_CLASS_SMP || l->mgmt_class == IBC_CLASS_SMP_DIRECTED;
}

static bool has_method(const struct lint *l, uint8_t method)
{
	return ibc_method_name(method) &&
	       (l->mgmt_class == IBC_CLASS_SA ||
		(method & ~IBC_METHOD_RESPONSE_BIT) < IBC_METHOD_GET_TABLE);
}

static void lint_status(struct lint *l)
{
	const struct ibc_field *field = l->mgmt_class == IBC_CLASS_SMP_DIRECTED
						? IBC_FIELD(DirectedHeader, Status)
						: IBC_FIELD(MADHeader, Status);
	unsigned own = l->status & ~(unsigned)ibc_mad_status(l->request, l->request_len);
	/* A code is a number, and what is left of one without the request's bits is none. */
	unsigned code = own & IBC_STATUS_CODE_MASK ? l->status & IBC_STATUS_CODE_MASK : 0U;
	unsigned last_of_class = l->mgmt_class == IBC_CLASS_SA ? LAST_SA_STATUS : 0;

	if (!l->is_reply)
		blame_at(l, IBC_PROBLEM_REQUEST_STATUS, field, 0, "is not zero in a request");
	else if ((own & IBC_STATUS_RESERVED_MASK) ||
		 (code > IBC_STATUS_BAD_METHOD_ATTRIBUTE && code != IBC_STATUS_BAD_VALUE) ||
		 (is_known_class(l) && (own & IBC_STATUS_CLASS_MASK) > last_of_class))
		blame_at(l, IBC_PROBLEM_RESERVED_VALUE, field, 0, ibc_strerror(-EDOM));
}

static void lint_common_header(struct lint *l)
{
	if (IBC_GET(MADHeader, BaseVersion, l->mad, l->len) != IBC_BASE_VERSION)
		blame(l, IBC_PROBLEM_VERSION, IBC_FIELD(MADHeader, BaseVersion), "is not 1");
	if (l->status)
		lint_status(l);
	/* A refusal repeats what it refuses, which only its request can show. */
	if (!is_known_class(l) || (l->is_reply && !l->request && l->status & IBC_STATUS_CODE_MASK))
		return;
	if (IBC_GET(MADHeader, ClassVersion, l->mad, l->len) != ibc_class_version(l->mgmt_class))
		blame(l, IBC_PROBLEM_VERSION, IBC_FIELD(MADHeader, ClassVersion),
		      "is not the version of this class");
	if (!l->request && !has_method(l, l->method))
		blame(l, IBC_PROBLEM_METHOD, IBC_FIELD(MADHeader, Method),
		      "is not a method of this class");
	if (l->is_reply && l->mgmt_class != IBC_CLASS_SMP_DIRECTED &&
	    IBC_GET(MADHeader, ClassSpecific, l->mad, l->len) &
		    ~IBC_GET(MADHeader, ClassSpecific, l->request, l->request_len))
		blame_at(l, IBC_PROBLEM_RESERVED_VALUE, IBC_FIELD(MADHeader, ClassSpecific), 0,
			 "is set, but this class has no use for it");
}

static bool answers_method(const struct lint *l, uint8_t asked)
{
	bool basic = asked == IBC_METHOD_GET || asked == IBC_METHOD_SET ||
		     asked == IBC_METHOD_GET_TABLE || asked == IBC_METHOD_DELETE;

	/* An agent that lacks a method cannot know which one answers it. */
	return l->method == ibc_response_method(asked) ||
	       (l->method & IBC_METHOD_RESPONSE_BIT &&
		(!has_method(l, asked) || (l->status && !basic)));
}

#define DIFFERS(l, name)                                 \
	(IBC_GET(MADHeader, name, (l)->mad, (l)->len) != \
	 IBC_GET(MADHeader, name, (l)->request, (l)->request_len))

static void mismatch(struct lint *l, const struct ibc_field *field)
{
	blame_at(l, IBC_PROBLEM_MISMATCH, field, 0, "is not the request's");
}

/* OpenSM names the attribute that answers a MultiPathRecord, also when it refuses the method. */
static bool refuses_multi_path(const struct lint *l)
{
	return l->mgmt_class == IBC_CLASS_SA && l->status &&
	       IBC_GET(MADHeader, AttributeID, l->request, l->request_len) == MULTI_PATH_RECORD &&
	       IBC_GET(MADHeader, AttributeID, l->mad, l->len) == IBC_ATTR(PathRecord);
}

/* Returns whether the rest of the reply can be what was asked for. */
static bool lint_answer(struct lint *l)
{
	uint8_t asked = IBC_GET(MADHeader, Method, l->request, l->request_len);
	size_t before = l->problems.count;

	if (DIFFERS(l, MgmtClass))
		mismatch(l, IBC_FIELD(MADHeader, MgmtClass));
	if (!answers_method(l, asked))
		blame_at(l, IBC_PROBLEM_MISMATCH, IBC_FIELD(MADHeader, Method), 0,
			 "does not answer the request's method");
	/* These two ask with one attribute and are answered with another. */
	if (DIFFERS(l, AttributeID) && asked != IBC_METHOD_GET_MULTI &&
	    asked != IBC_METHOD_GET_TRACE_TABLE && !(l->status & IBC_STATUS_REDIRECT) &&
	    !refuses_multi_path(l))
		mismatch(l, IBC_FIELD(MADHeader, AttributeID));
	if (l->problems.count > before)
		return false;
	/* An SA has no use for the modifier, and may leave it zero. */
	if (DIFFERS(l, AttributeModifier) && is_known_class(l) &&
	    (l->mgmt_class != IBC_CLASS_SA ||
	     IBC_GET(MADHeader, AttributeModifier, l->mad, l->len)))
		mismatch(l, IBC_FIELD(MADHeader, AttributeModifier));
	return true;
}

static void lint_route(struct lint *l)
{
	struct ibc_DirectedHeader h;

	ibc_DirectedHeader_decode(&h, l->mad, l->len);
	if (h.D != l->is_reply)
		blame_at(l, IBC_PROBLEM_INCONSISTENT, IBC_FIELD(DirectedHeader, D), 0,
			 "is the wrong direction for the method");
	if (h.HopCount >= IBC_FIELD(DirectedPaths, InitialPath)->width / 8)
		blame(l, IBC_PROBLEM_INCONSISTENT, IBC_FIELD(DirectedHeader, HopCount),
		      "is longer than a path can be");
	if (h.HopPointer > h.HopCount + 1)
		blame(l, IBC_PROBLEM_INCONSISTENT, IBC_FIELD(DirectedHeader, HopPointer),
		      "points past the end of the path");
}

static void lint_rmpp(struct lint *l)
{
	struct ibc_RMPPHeader h;

	if (!(IBC_MAD_GET(RMPPHeader, RMPPFlags, l->mad, l->len) & IBC_RMPP_ACTIVE))
		return;
	ibc_mad_decode(IBC_LAYOUT(RMPPHeader), &h, l->mad, l->len);
	/* A program that leaves RMPP to the kernel sets the Active flag and nothing else. */
	if (!h.RMPPVersion && !h.RMPPType)
		return;
	if (h.RMPPVersion != 1)
		blame(l, IBC_PROBLEM_VERSION, IBC_FIELD(RMPPHeader, RMPPVersion), "is not 1");
	if (!h.RMPPType)
		blame(l, IBC_PROBLEM_INCONSISTENT, IBC_FIELD(RMPPHeader, RMPPType),
		      "does not go with the Active flag");
	if (h.RMPPType == IBC_RMPP_DATA && !(h.RMPPFlags & IBC_RMPP_FIRST) != (h.Data1 != 1))
		blame(l, IBC_PROBLEM_INCONSISTENT, IBC_FIELD(RMPPHeader, Data1),
		      "is a segment number that contradicts the First flag");
}

static void lint_masks(struct lint *l, const struct ibc_layout *layout)
{
	for (enum ibc_mask m = IBC_MASK_COMPONENT; m <= IBC_MASK_COUNTER_SELECT2; m++) {
		const struct ibc_field *field = ibc_mask_field(layout, m);

		if (field && (m == IBC_MASK_COMPONENT || l->method == IBC_METHOD_SET))
			blame_mask(l, IBC_PROBLEM_RESERVED_MASK, field,
				   ibc_mad_get(field, l->mad, l->len) &
					   ~ibc_mask_defined(layout, m, l->caps),
				   "are reserved, but set");
	}
}

static void lint_membership(struct lint *l, size_t base)
{
	struct span s = span_from(l->mad, l->len, base);
	struct ibc_MCMemberRecord r;
	bool has_mgid;

	ibc_MCMemberRecord_decode(&r, s.at, s.len);
	has_mgid = !all_zero(r.MGID.raw, sizeof(r.MGID.raw)) &&
		   has_meaning(l, IBC_FIELD(MCMemberRecord, MGID), base);
	if (l->method == IBC_METHOD_SET || l->method == IBC_METHOD_DELETE) {
		/* An SA takes a create with no MGID as one with MGID 0. */
		uint64_t spared = l->method == IBC_METHOD_SET ? IBC_BIT(MCMemberRecord, MGID) : 0;

		blame_mask(l, IBC_PROBLEM_MISSING_COMPONENTS, IBC_FIELD(SAHeader, ComponentMask),
			   IBC_MC_JOIN_COMPONENTS & ~l->components & ~spared,
			   "are needed, but clear");
		if (!r.JoinState)
			blame(l, IBC_PROBLEM_RESERVED_VALUE, IBC_FIELD(MCMemberRecord, JoinState),
			      "names no kind of membership");
	}
	if (has_mgid && r.MGID.raw[0] != 0xff)
		blame_at(l, IBC_PROBLEM_NOT_MULTICAST, IBC_FIELD(MCMemberRecord, MGID), base,
			 "does not start with 0xff");
	else if (has_mgid && r.Scope && r.Scope != (r.MGID.raw[1] & 15) &&
		 has_meaning(l, IBC_FIELD(MCMemberRecord, Scope), base) &&
		 !is_echo(l, IBC_FIELD(MCMemberRecord, Scope), base))
		blame_at(l, IBC_PROBLEM_INCONSISTENT, IBC_FIELD(MCMemberRecord, Scope), base,
			 "is not the scope in the MGID");
}

static void lint_mlid(struct lint *l, size_t base)
{
	const struct ibc_field *field = IBC_FIELD(MCMemberRecord, MLID);
	uint64_t mlid = read_at(l->mad, l->len, field, base);

	if ((mlid || l->is_reply) && (mlid < IBC_MLID_FIRST || mlid > IBC_MLID_LAST) &&
	    has_meaning(l, field, base) &&
	    !(l->method == IBC_METHOD_DELETE_RESP && is_echo(l, field, base)))
		blame_at(l, IBC_PROBLEM_NOT_MULTICAST, field, base, "is not a multicast LID");
}

static void lint_record(struct lint *l, size_t base, size_t room)
{
	const struct ibc_layout *layout = l->shape.attribute->layout;

	if (is_foreign_group(l, base)) {
		lint_value(l, IBC_FIELD(MCMemberRecord, MTU), base);
		/* A rate beyond those that we know may be real. */
		if (read_at(l->mad, l->len, IBC_FIELD(MCMemberRecord, Rate), base) <= 1)
			lint_value(l, IBC_FIELD(MCMemberRecord, Rate), base);
	} else {
		lint_layout(l, layout, base, room);
		if (layout == IBC_LAYOUT(MCMemberRecord))
			lint_membership(l, base);
	}
	if (layout == IBC_LAYOUT(MCMemberRecord))
		lint_mlid(l, base);
}

/* A table of one MAD is padded, so only its RMPP header can say. 0 if that does not. */
static size_t table_end(const struct lint *l)
{
	uint64_t end = (uint64_t)IBC_MAD_GET(RMPPHeader, Data2, l->mad, l->len) +
		       IBC_MAD_HEADER_SIZE + IBC_SIZE(RMPPHeader);

	if (l->len != IBC_MAD_SIZE)
		return l->len;
	return end < IBC_MAD_SIZE && ibc_rmpp_type(l->mad, l->len) == IBC_RMPP_DATA ? (size_t)end
										    : 0;
}

static void lint_table(struct lint *l)
{
	size_t stride = ibc_table_stride(l->mad, l->len), count = ibc_table_count(l->mad, l->len);
	const struct ibc_field *offset = IBC_FIELD(SAHeader, AttributeOffset);
	size_t base = (size_t)offset->layout->mad_offset;

	if (count && stride < l->shape.attribute->layout->size) {
		blame_at(l, IBC_PROBLEM_INCONSISTENT, offset, base, "is less than a record");
		return;
	}
	if (table_end(l) > IBC_SA_DATA_OFFSET + count * stride) {
		blame_at(l, IBC_PROBLEM_INCONSISTENT, offset, base,
			 "leaves a part of a record over");
		return;
	}
	for (; count--; l->shift += stride)
		lint_record(l, IBC_SA_DATA_OFFSET + l->shift, stride);
}

static void lint_data(struct lint *l)
{
	const struct ibc_layout *layout = l->shape.attribute->layout;

	if (ibc_is_table(l->mad, l->len)) {
		lint_table(l);
		return;
	}
	if (l->len >= l->shape.data_offset)
		need(l, l->shape.data_offset + layout->size, "that its attribute needs");
	if (!l->is_reply)
		lint_masks(l, layout);
	/* Only a directed route has a use for the second half of an SMP. */
	lint_record(l, l->shape.data_offset,
		    l->mgmt_class == IBC_CLASS_SMP ? IBC_MAD_SIZE - l->shape.data_offset
						   : l->shape.data_size);
}

static void lint_headers(struct lint *l)
{
	bool keyed = l->caps && (l->caps->pma2 & IBC_PMA_CAP2_PM_KEY);

	for (size_t i = 0; i < l->shape.header_count; i++) {
		const struct ibc_part *part = &l->shape.parts[i];

		if (!keyed || part->layout != IBC_LAYOUT(PMAHeader))
			lint_layout(l, part->layout, part->offset, part->layout->size);
	}
	lint_common_header(l);
	if (l->mgmt_class == IBC_CLASS_SMP_DIRECTED)
		lint_route(l);
	if (l->shape.has_rmpp)
		lint_rmpp(l);
}

static size_t zeros_from(const uint8_t *mad, size_t len)
{
	while (len >= 8 && !load64(mad + len - 8))
		len -= 8;
	return len * 8;
}

size_t ibc_lint(const void *mad, size_t len, const struct ibc_lint_context *context,
		struct ibc_problem *problems, size_t max)
{
	struct lint l = {
		.problems = { problems, max, 0 },
		.mad = mad,
		.len = len,
		.zeros_from = zeros_from(mad, len),
		.caps = context ? context->caps : NULL,
		.shape = ibc_mad_shape(mad, len),
		.mgmt_class = IBC_GET(MADHeader, MgmtClass, mad, len),
		.method = IBC_GET(MADHeader, Method, mad, len),
		.status = ibc_mad_status(mad, len),
	};
	struct ibc_caps any_port;

	need(&l, len < IBC_MAD_HEADER_SIZE ? IBC_MAD_HEADER_SIZE : l.shape.data_offset,
	     "of its headers");
	if (len < IBC_MAD_HEADER_SIZE)
		return l.problems.count;
	if (context && context->request && context->request_len >= IBC_MAD_HEADER_SIZE) {
		l.request = context->request;
		l.request_len = context->request_len;
	}
	l.is_reply = l.request || (l.method & IBC_METHOD_RESPONSE_BIT) ||
		     l.method == IBC_METHOD_TRAP_REPRESS;
	/* An ACK is a segment's headers sent back with the response bit turned over. */
	if (l.shape.has_rmpp && ibc_rmpp_type(mad, len) > IBC_RMPP_DATA) {
		lint_layout(&l, IBC_LAYOUT(RMPPHeader), IBC_MAD_HEADER_SIZE, IBC_SIZE(RMPPHeader));
		lint_rmpp(&l);
		return l.problems.count;
	}
	if (l.request && !lint_answer(&l))
		return l.problems.count;
	lint_headers(&l);
	if (l.mgmt_class == IBC_CLASS_SA) {
		l.components =
			l.request ? IBC_MAD_GET(SAHeader, ComponentMask, l.request, l.request_len)
				  : IBC_MAD_GET(SAHeader, ComponentMask, mad, len);
		if (l.is_reply && l.method != IBC_METHOD_REPORT_RESP &&
		    IBC_MAD_GET(SAHeader, SM_Key, mad, len))
			blame_at(&l, IBC_PROBLEM_KEY_IN_REPLY, IBC_FIELD(SAHeader, SM_Key),
				 (size_t)IBC_LAYOUT(SAHeader)->mad_offset,
				 "is not zero in a reply");
		/* The ports in an SA's records have capabilities of their own. */
		if (l.caps) {
			any_port = *l.caps;
			any_port.port = any_port.port2 = UINT32_MAX;
			l.caps = &any_port;
		}
	}
	if (l.shape.attribute && !(l.is_reply && l.status) &&
	    !(l.shape.has_rmpp && ibc_rmpp_is_partial(mad, len)))
		lint_data(&l);
	return l.problems.count;
}
