#include "codecs/tests/random.h"
#include "codecs/tests/unit.h"

#include <stdio.h>
#include <stdlib.h>

static uint8_t request[IBC_MAD_SIZE], mad[IBC_MAD_SIZE];

static void join(void)
{
	const struct ibc_MCMemberRecord r = { .MGID = gid("ff12::1"), .JoinState = 1, .Scope = 2 };

	ibc_mc_join(mad, 1, &r, 0, NULL);
}

static void join_reply(void)
{
	join();
	memcpy(request, mad, sizeof(mad));
	IBC_MAD_SET(MADHeader, Method, mad, sizeof(mad), IBC_METHOD_GET_RESP);
	IBC_MAD_SET(MCMemberRecord, MLID, mad, sizeof(mad), 0xc001);
	IBC_MAD_SET(MCMemberRecord, MTU, mad, sizeof(mad), 4);
	IBC_MAD_SET(MCMemberRecord, Rate, mad, sizeof(mad), 3);
}

static void table(void)
{
	join_reply();
	IBC_MAD_SET(MADHeader, Method, mad, sizeof(mad), IBC_METHOD_GET_TABLE_RESP);
	IBC_MAD_SET(SAHeader, AttributeOffset, mad, sizeof(mad), 7);
	memcpy(mad + 24, (const uint8_t[]){ 1, 1, 7, 0, 0, 0, 0, 1, 0, 0, 0, 20 + 56 }, 12);
}

static void segment(void)
{
	table();
	IBC_MAD_SET(SAHeader, AttributeOffset, mad, sizeof(mad), 0);
	IBC_MAD_SET(RMPPHeader, Data2, mad, sizeof(mad), 20);
}

static void reset(void)
{
	ibc_counters_reset(mad, 1, IBC_LAYOUT(PortCountersExtended), 1, NULL, 0, NULL, NULL);
}

static void directed(void)
{
	ibc_request(mad, 1, IBC_CLASS_SMP_DIRECTED, IBC_METHOD_GET, IBC_ATTR(PortInfo));
}

static const char *said(size_t len, const struct ibc_lint_context *context)
{
	static char all[4 * IBC_TEXT_MAX];
	struct ibc_problem problems[3];
	size_t count = ibc_lint(mad, len, context, problems, COUNT(problems));
	char *at = all;

	assert_in_range(count, 0, COUNT(problems));
	*at = 0;
	for (size_t i = 0; i < count; i++) {
		at += sprintf(at, "%s%s: ", i ? "; " : "", ibc_problem_name(problems[i].kind));
		at += ibc_format_problem(&problems[i], at, IBC_TEXT_MAX);
	}
	return all;
}

TEST(one_wrong_byte_gives_one_problem)
{
	static const struct {
		void (*clean)(void);
		size_t at;
		uint8_t byte;
		const char *text;
	} rows[] = {
		{ join, 0, 2, "version: BaseVersion 2 is not 1" },
		{ join, 2, 1, "version: ClassVersion 1 is not the version of this class" },
		{ join, 5, 1, "request-status: Status 0x0001 is not zero in a request" },
		{ join, 19, 1, "reserved-bits: 1 reserved bit is set, at byte 19 mask 0x01" },
		{ join, 255, 0x30,
		  "reserved-bits: 2 reserved bits are set, from byte 255 mask 0x20" },
		{ join, 53, 5,
		  "reserved-mask: ComponentMask bits 0x0000000000040000 are reserved, but set" },
		{ join, 55, 1,
		  "missing-components: ComponentMask bits 0x0000000000000002 are needed, "
		  "but clear" },
		{ join, 56, 0xfe, "not-multicast: MGID does not start with 0xff" },
		{ join, 104, 0x01, "reserved-value: Scope 0 is a reserved value" },
		{ join, 104, 0x51, "inconsistent: Scope 5 is not the scope in the MGID" },
		{ join, 104, 0x20, "reserved-value: JoinState 0x0 names no kind of membership" },
		{ join, 94, 63, "" }, /* an MTU that the mask does not name */
		{ join_reply, 5, 0x10, "reserved-value: Status 0x0010 is a reserved value" },
		{ join_reply, 4, 0x42, "reserved-value: Status 0x4200 is a reserved value" },
		{ join_reply, 7, 1,
		  "reserved-value: ClassSpecific 0x0001 is set, but this class has no use for it" },
		{ join_reply, 43, 1, "key-in-reply: SM_Key is not zero in a reply" },
		{ join_reply, 92, 0, "not-multicast: MLID 0x0001 is not a multicast LID" },
		{ join_reply, 94, 0, "reserved-value: MTU 0 is a reserved value" },
		{ join_reply, 104, 0x20, "" }, /* an untrusted query sees no JoinState */
		{ table, 24, 2, "version: RMPPVersion 2 is not 1" },
		{ segment, 25, 0, "inconsistent: RMPPType 0 does not go with the Active flag" },
		{ segment, 31, 2,
		  "inconsistent: Data1 2 is a segment number that contradicts the First flag" },
		{ table, 45, 6, "inconsistent: AttributeOffset 6 is less than a record" },
		{ table, 45, 8, "inconsistent: AttributeOffset 8 leaves a part of a record over" },
		{ table, 111, 1, "reserved-bits: 1 reserved bit is set, at byte 111 mask 0x01" },
		{ table, 112, 1, "" }, /* past the table's end */
		{ reset, 3, 0x12, "method: Method 0x12 is not a method of this class" },
		{ reset, 66, 0xff,
		  "reserved-mask: CounterSelect bits 0xff00 are reserved, but set" },
		{ directed, 4, 0x80, "inconsistent: D 1 is the wrong direction for the method" },
		{ directed, 6, 2, "inconsistent: HopPointer 2 points past the end of the path" },
		{ directed, 7, 64, "inconsistent: HopCount 64 is longer than a path can be" },
	};

	for (size_t i = 0; i < COUNT(rows); i++) {
		rows[i].clean();
		assert_string_equal(said(sizeof(mad), NULL), "");
		mad[rows[i].at] = rows[i].byte;
		assert_string_equal(said(sizeof(mad), NULL), rows[i].text);
	}
}

TEST(a_reply_is_judged_beside_its_request)
{
	const struct ibc_lint_context context = { NULL, request, sizeof(request) };

	join_reply();
	request[106] = mad[106] = 0x0f;
	assert_string_equal(said(sizeof(mad), &context), "");
	mad[106] = 0x1f;
	assert_string_equal(said(sizeof(mad), &context),
			    "reserved-bits: 1 reserved bit is set, at byte 106 mask 0x10");
	mad[4] = 2;
	assert_string_equal(said(sizeof(mad), &context), "");
	join_reply();
	request[3] = IBC_METHOD_DELETE;
	request[17] = IBC_ATTR(PathRecord);
	assert_string_equal(said(sizeof(mad), &context),
			    "mismatch: Method 0x81 does not answer the request's method; "
			    "mismatch: AttributeID 0x0038 is not the request's");
}

TEST(a_refusal_of_a_multi_path_record_may_name_a_path_record)
{
	const struct ibc_lint_context context = { NULL, request, sizeof(request) };

	ibc_request(request, 1, IBC_CLASS_SA, IBC_METHOD_GET, 0x3a);
	ibc_request(mad, 1, IBC_CLASS_SA, IBC_METHOD_GET_RESP, IBC_ATTR(PathRecord));
	mad[5] = IBC_STATUS_BAD_METHOD_ATTRIBUTE;
	assert_string_equal(said(IBC_MAD_SIZE, &context), "");
	request[17] = 0x3b;
	assert_string_equal(said(IBC_MAD_SIZE, &context),
			    "mismatch: AttributeID 0x0035 is not the request's");
}

TEST(a_group_may_have_what_its_creator_chose)
{
	const struct ibc_lint_context context = { NULL, request, sizeof(request) };

	join_reply();
	mad[57] = 0x13;
	mad[104] = 0x31;
	assert_string_equal(said(sizeof(mad), &context), "");

	/* Scope 0 and a reserved bit: in a group asked for by name, in IPoIB's, and in a list. */
	table();
	request[3] = IBC_METHOD_GET_TABLE;
	IBC_MAD_SET(SAHeader, ComponentMask, request, sizeof(request), 1);
	mad[104] = 0;
	mad[107] = 1;
	assert_int_equal(ibc_lint(WHOLE(mad), &context, NULL, 0), 2);
	memcpy(mad + 58, "\x40\x1b", 2);
	assert_string_equal(said(sizeof(mad), &context), "");
	mad[58] = 0;
	IBC_MAD_SET(SAHeader, ComponentMask, request, sizeof(request), 0);
	assert_string_equal(said(sizeof(mad), &context), "");
	mad[92] = 0;
	assert_string_equal(said(sizeof(mad), &context),
			    "not-multicast: MLID 0x0001 is not a multicast LID");
}

TEST(a_field_without_its_capability_is_reserved)
{
	struct ibc_caps caps = { 0 };

	ibc_request(mad, 1, IBC_CLASS_PMA, IBC_METHOD_GET_RESP, IBC_ATTR(PortCounters));
	IBC_MAD_SET(PortCounters, PortXmitWait, mad, sizeof(mad), 5);
	assert_string_equal(said(sizeof(mad), &(struct ibc_lint_context){ .caps = &caps }),
			    "unsupported-field: PortXmitWait 5 is set, but the device does not "
			    "advertise the field");
	caps.pma = IBC_PMA_CAP_XMIT_WAIT;
	assert_string_equal(said(sizeof(mad), &(struct ibc_lint_context){ .caps = &caps }), "");
}

TEST(missing_bytes_give_one_problem_and_no_other)
{
	join_reply();
	assert_string_equal(said(108, NULL), "");
	assert_string_equal(
		said(56, NULL),
		"short: the MAD is shorter than the 108 bytes that its attribute needs");
	for (size_t len = 0; len < 108; len++)
		assert_int_equal(ibc_lint(mad, len, NULL, NULL, 0), 1);
}

TEST(lint_and_the_reserved_mask_agree_on_every_bit)
{
	const struct ibc_attribute *a;

	for (size_t i = 0; (a = ibc_attribute_at(i)); i++) {
		uint8_t mgmt_class = a->mgmt_class ? a->mgmt_class : IBC_CLASS_SA;
		uint8_t reserved[IBC_MAD_SIZE];

		ibc_mad_reserved(mgmt_class, a->id, NULL, reserved);
		/* From bit 144, so that the class and attribute stay. */
		for (size_t bit = 144; bit < sizeof(mad) * 8; bit++) {
			struct ibc_problem first = { 0 };

			ibc_request(mad, 1, mgmt_class, IBC_METHOD_GET, a->id);
			ibc_raw_set_bit(WHOLE(mad), bit, true);
			ibc_lint(WHOLE(mad), NULL, &first, 1);
			assert_int_equal(first.kind == IBC_PROBLEM_RESERVED_BITS &&
						 first.bit == bit,
					 ibc_raw_get_bit(WHOLE(reserved), bit));
		}
	}
}

/* Each input has a heap block of its own length, so that the sanitizers see any read past it. */
TEST(any_bytes_of_any_length_are_safe)
{
	size_t problems_seen = 0;

	for (size_t round = 0; round < 20000; round++) {
		const struct ibc_attribute *a = ibc_attribute_at(round % 37);
		size_t len = 1 + random64() % 400, count;
		uint8_t *bytes = malloc(len), *asked = malloc(len / 2 + 1);
		struct ibc_lint_context context = { NULL, asked, len / 2 };
		struct ibc_problem problems[4];
		struct ibc_packet packet;
		char text[IBC_TEXT_MAX];

		random_fill(bytes, len);
		random_fill(asked, len / 2);
		ibc_raw_set(IBC_FIELD(MADHeader, MgmtClass), bytes, len, a->mgmt_class);
		ibc_raw_set(IBC_FIELD(MADHeader, AttributeID), bytes, len, a->id);
		ibc_raw_set(IBC_FIELD(MADHeader, Status), bytes, len, 0);
		if (round % 2) {
			ibc_raw_set(IBC_FIELD(MADHeader, Method), bytes, len,
				    IBC_METHOD_GET_TABLE_RESP);
			ibc_raw_mad_set(IBC_FIELD(SAHeader, AttributeOffset), bytes, len,
					round % 31);
		}
		count = ibc_lint(bytes, len, &context, problems, COUNT(problems));
		for (size_t i = 0; i < count && i < COUNT(problems); i++)
			assert_in_range(ibc_format_problem(&problems[i], text, sizeof(text)), 1,
					200);
		problems_seen += count;
		ibc_raw_set(IBC_FIELD(LRH, LNH), bytes, len, 2);
		if (len > 16)
			memcpy(bytes + 8, (const uint8_t[]){ 0x64, 0, 0, 0, 0, 0, 0, 1 }, 8);
		if (!ibc_packet_decode(&packet, bytes, len))
			problems_seen += ibc_packet_lint(&packet, NULL, 0);
		free(bytes);
		free(asked);
	}
	assert_true(problems_seen > 20000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_wrong_byte_gives_one_problem),
		cmocka_unit_test(a_reply_is_judged_beside_its_request),
		cmocka_unit_test(a_refusal_of_a_multi_path_record_may_name_a_path_record),
		cmocka_unit_test(a_group_may_have_what_its_creator_chose),
		cmocka_unit_test(a_field_without_its_capability_is_reserved),
		cmocka_unit_test(missing_bytes_give_one_problem_and_no_other),
		cmocka_unit_test(lint_and_the_reserved_mask_agree_on_every_bit),
		cmocka_unit_test(any_bytes_of_any_length_are_safe),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
