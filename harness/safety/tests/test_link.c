/* Deadlines, retries, Busy, redirects, TIDs, the window, the rate and keys. */
#include "harness/safety/tests/wire.h"

#define SM_KEY UINT64_C(0x5ec2e7a9d41b63f8)

static bool silent(struct wire *w, uint8_t *reply)
{
	(void)w, (void)reply;
	return false;
}

static bool loses_first(struct wire *w, uint8_t *reply)
{
	(void)reply;
	return w->sent_count > 1;
}

static void a_lost_read_is_sent_again_with_a_new_tid(void **state)
{
	struct wire *w = *state;
	struct mad_exchange x = counters_get();

	w->agent = loses_first;
	assert_int_equal(send_one(w, &x), MAD_ANSWERED);
	assert_int_equal(w->sent_count, 2);
	assert_true(w->sent[1].at - w->sent[0].at >= 1000000);
	assert_int_not_equal(HEADER(TransactionID, w->sent[0].mad),
			     HEADER(TransactionID, w->sent[1].mad));
}

static void a_read_is_given_up_after_three_tries(void **state)
{
	struct wire *w = *state;
	struct mad_exchange x = counters_get();

	w->agent = silent;
	assert_int_equal(send_one(w, &x), MAD_SILENT);
	assert_int_equal(w->sent_count, 3);
}

static void a_lost_write_is_not_sent_again(void **state)
{
	struct wire *w = *state;
	struct mad_exchange x = own_join(1, IBC_JOIN_FULL_MEMBER);

	w->agent = loses_first;
	assert_int_equal(send_one(w, &x), MAD_SILENT);
	assert_int_equal(w->sent_count, 1);
}

static void waits_for_silence_overlap(void **state)
{
	struct wire *w = *state;
	struct mad_exchange xs[8], *all[8];

	for (size_t i = 0; i < COUNT(xs); i++) {
		xs[i] = counters_get();
		xs[i].may_be_silent = true;
		all[i] = &xs[i];
	}
	w->agent = silent;
	w->g.port.ops->exchange(&w->g.port, all, COUNT(all));
	assert_int_equal(w->sent_count, COUNT(all));
	assert_int_equal(w->now, 1000000);
}

static bool dies(struct wire *w, uint8_t *reply)
{
	(void)reply;
	w->dead = true;
	return false;
}

static void a_dead_agent_is_sent_nothing_more(void **state)
{
	struct wire *w = *state;
	struct mad_exchange x = counters_get();

	w->agent = dies;
	assert_int_equal(send_one(w, &x), MAD_DEAD);
	assert_int_equal(send_one(w, &x), MAD_DEAD);
	assert_int_equal(w->sent_count, 1);
}

static void an_agent_that_never_answered_blocks_the_run(void **state)
{
	struct wire *w = *state;
	struct mad_exchange x = counters_get();

	w->dead = true;
	assert_int_equal(send_one(w, &x), MAD_WITHHELD);
	assert_int_equal(x.why.kind, OBSTACLE_BLOCKED);
	assert_non_null(strstr(x.why.text, "PM_Key"));
}

static void after_one_silent_smp_no_more_are_sent(void **state)
{
	struct wire *w = *state;
	struct mad_exchange x = { 0 };

	w->agent = silent;
	ibc_request(x.request, 0, IBC_CLASS_SMP, IBC_METHOD_GET, IBC_ATTR(NodeInfo));
	assert_int_equal(send_one(w, &x), MAD_WITHHELD);
	assert_int_equal(send_one(w, &x), MAD_WITHHELD);
	assert_non_null(strstr(x.why.text, "M_Key"));
	assert_int_equal(w->sent_count, 1);
}

static bool busy_thrice(struct wire *w, uint8_t *reply)
{
	IBC_MAD_SET(MADHeader, Status, reply, IBC_MAD_SIZE,
		    w->sent_count <= 3 ? IBC_STATUS_BUSY : 0);
	return true;
}

static void busy_is_retried_more_and_more_slowly(void **state)
{
	struct wire *w = *state;
	struct mad_exchange x = own_join(1, IBC_JOIN_FULL_MEMBER);

	w->agent = busy_thrice;
	assert_int_equal(send_one(w, &x), MAD_ANSWERED);
	assert_int_equal(ibc_mad_status(x.reply, x.length), 0);
	assert_int_equal(w->sent_count, 4);
	assert_true(w->sent[3].at - w->sent[2].at > w->sent[1].at - w->sent[0].at);
}

static bool always_busy(struct wire *w, uint8_t *reply)
{
	(void)w;
	IBC_MAD_SET(MADHeader, Status, reply, IBC_MAD_SIZE, IBC_STATUS_BUSY);
	return true;
}

static void patience_with_busy_ends(void **state)
{
	struct wire *w = *state;
	struct mad_exchange x = counters_get();

	w->agent = always_busy;
	assert_int_equal(send_one(w, &x), MAD_BUSY);
}

static uint16_t redirect_lid;

static bool redirects(struct wire *w, uint8_t *reply)
{
	if (w->sent[w->sent_count - 1].to.qp == 7)
		return true;
	memset(reply + IBC_PMA_DATA_OFFSET, 0, IBC_SIZE(ClassPortInfo));
	IBC_MAD_SET(MADHeader, Status, reply, IBC_MAD_SIZE, IBC_STATUS_REDIRECT);
	IBC_MAD_SET(ClassPortInfo, RedirectLID, reply, IBC_MAD_SIZE, redirect_lid);
	IBC_MAD_SET(ClassPortInfo, RedirectQP, reply, IBC_MAD_SIZE, 7);
	return true;
}

static void a_redirect_is_followed_and_kept_unless_it_is_to_a_group(void **state)
{
	struct wire *w = *state;
	struct mad_exchange x = counters_get();

	w->agent = redirects;
	redirect_lid = IBC_MLID_FIRST;
	assert_int_equal(send_one(w, &x), MAD_ANSWERED);
	assert_int_equal(ibc_mad_status(x.reply, x.length), IBC_STATUS_REDIRECT);
	assert_int_equal(w->sent_count, 1);

	redirect_lid = 9;
	send_one(w, &x);
	assert_int_equal(ibc_mad_status(x.reply, x.length), 0);
	send_one(w, &x);
	assert_int_equal(w->sent_count, 4);
	assert_int_equal(w->sent[3].to.lid, 9);
}

static bool wrong_tid(struct wire *w, uint8_t *reply)
{
	(void)w;
	reply[12] ^= 0x40;
	return true;
}

static bool own_top_half(struct wire *w, uint8_t *reply)
{
	(void)w;
	memset(reply + 8, 0x5a, 4);
	return true;
}

static void only_the_low_half_of_a_tid_must_match(void **state)
{
	struct wire *w = *state;
	struct mad_exchange x = counters_get();

	w->agent = own_top_half;
	assert_int_equal(send_one(w, &x), MAD_ANSWERED);
	w->agent = wrong_tid;
	assert_int_equal(send_one(w, &x), MAD_SILENT);
	assert_true(x.saw_wrong_tid);
}

static void send_many(struct wire *w)
{
	struct mad_exchange xs[40], *all[40];

	for (size_t i = 0; i < COUNT(xs); i++) {
		xs[i] = counters_get();
		all[i] = &xs[i];
	}
	w->g.port.ops->exchange(&w->g.port, all, COUNT(all));
	assert_int_equal(w->sent_count, COUNT(all));
}

static void a_fabric_gets_eight_at_a_time(void **state)
{
	struct wire *w = *state;

	send_many(w);
	assert_int_equal(w->most_waiting, 8);
}

static void the_rate_is_capped(void **state)
{
	struct wire *w = *state;

	w->settings.link.interval_us = 2000;
	send_many(w);
	for (size_t i = 1; i < w->sent_count; i++)
		assert_true(w->sent[i].at - w->sent[i - 1].at >= 2000);
}

static void a_key_is_only_on_the_wire(void **state)
{
	struct wire *w = *state;
	struct mad_exchange x = { .trusted = true };

	ibc_request(x.request, 0, IBC_CLASS_SA, IBC_METHOD_GET, IBC_ATTR(NodeRecord));
	assert_int_equal(send_one(w, &x), MAD_WITHHELD);

	w->settings.link.keys.sm_key = SM_KEY;
	w->g.port.facts.has_sm_key = true;
	send_one(w, &x);
	assert_int_equal(IBC_MAD_GET(SAHeader, SM_Key, w->sent[0].mad, IBC_MAD_SIZE), SM_KEY);
	assert_int_equal(IBC_MAD_GET(SAHeader, SM_Key, x.request, IBC_MAD_SIZE), 0);
	assert_int_equal(IBC_MAD_GET(SAHeader, SM_Key, x.reply, x.length), 0);
	assert_string_equal(x.leaked, "SM_Key");

	/* The kernel sends back a request of another version. */
	IBC_MAD_SET(MADHeader, ClassVersion, x.request, IBC_MAD_SIZE, 0);
	assert_int_equal(send_one(w, &x), MAD_ANSWERED);
	assert_int_equal(IBC_MAD_GET(SAHeader, SM_Key, x.reply, x.length), 0);
	assert_null(x.leaked);
	IBC_MAD_SET(MADHeader, ClassVersion, x.request, IBC_MAD_SIZE, 2);

	/* A caller cannot put a guess there. */
	x.trusted = false;
	IBC_MAD_SET(SAHeader, SM_Key, x.request, IBC_MAD_SIZE, 1);
	send_one(w, &x);
	assert_int_equal(IBC_MAD_GET(SAHeader, SM_Key, w->sent[2].mad, IBC_MAD_SIZE), 0);
	assert_null(x.leaked);
}

static void a_field_that_comes_back_is_not_taken_for_a_key(void **state)
{
	struct mad_exchange x = { 0 };

	mad_request(x.request, IBC_CLASS_SA, IBC_METHOD_GET, IBC_ATTR(PortInfoRecord));
	IBC_MAD_SET(SAHeader, AttributeOffset, x.request, IBC_MAD_SIZE, 2);
	IBC_MAD_SET(PortInfoRecord, LID, x.request, IBC_MAD_SIZE, 7);
	assert_int_equal(send_one(*state, &x), MAD_ANSWERED);
	assert_null(x.leaked);
	assert_int_equal(IBC_MAD_GET(PortInfoRecord, LID, x.reply, x.length), 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WIRE_TEST(a_lost_read_is_sent_again_with_a_new_tid),
		WIRE_TEST(a_read_is_given_up_after_three_tries),
		WIRE_TEST(a_lost_write_is_not_sent_again),
		WIRE_TEST(waits_for_silence_overlap),
		WIRE_TEST(a_dead_agent_is_sent_nothing_more),
		WIRE_TEST(an_agent_that_never_answered_blocks_the_run),
		WIRE_TEST(after_one_silent_smp_no_more_are_sent),
		WIRE_TEST(busy_is_retried_more_and_more_slowly),
		WIRE_TEST(patience_with_busy_ends),
		WIRE_TEST(a_redirect_is_followed_and_kept_unless_it_is_to_a_group),
		WIRE_TEST(only_the_low_half_of_a_tid_must_match),
		WIRE_TEST(a_fabric_gets_eight_at_a_time),
		WIRE_TEST(the_rate_is_capped),
		WIRE_TEST(a_key_is_only_on_the_wire),
		WIRE_TEST(a_field_that_comes_back_is_not_taken_for_a_key),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
