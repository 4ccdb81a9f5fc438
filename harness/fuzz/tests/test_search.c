/* What a search comes to, on a fuzzer with no target. */
#include "codecs/tests/unit.h"

#undef skip /* cmocka's */
#include "harness/fuzz/live/search.h"
#include "harness/fuzz/mutator/mad_steps.h"
#include "harness/safety/in_flight.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SEQUENCES 20

static unsigned good_attempts;

static void run_sequence(struct check *c)
{
	if (attempt_of(c)->session->attempts > good_attempts)
		inconclusive_for(c, OBSTACLE_BLOCKED, "the link is down");
	expect_equal(c, RULE_MAD_ALIVE, "f", 1, 1);
}

static void fuzz(struct check *c)
{
	static const struct fuzzer fuzzer = { "fuzz/test", &mad_steps, run_sequence,
					      .survival = RULE_MAD_ALIVE };

	search(c, &fuzzer);
}

static enum verdict verdict_after(unsigned good)
{
	char folder[] = "/tmp/ibconform-test-XXXXXX", path[64], memory[64];
	const struct case_input input = { .name = "",
					  .corpus = "",
					  .memory = memory,
					  .max_sequences = SEQUENCES,
					  .folder = mkdtemp(folder) };
	enum verdict verdict;

	snprintf(memory, sizeof(memory), "%s/search", folder);
	good_attempts = good;
	verdict = check_run(&(struct case_def){ "fuzz/test", "", .run = fuzz },
			    &(struct target){ 0 }, &input, NULL);
	snprintf(path, sizeof(path), "%s/" IN_FLIGHT_NAME, folder);
	unlink(path);
	unlink(memory);
	rmdir(folder);
	return verdict;
}

TEST(a_search_that_was_mostly_blocked_does_not_pass)
{
	assert_int_equal(verdict_after(SEQUENCES), VERDICT_PASS);
	assert_int_equal(verdict_after(SEQUENCES - 2), VERDICT_PASS);
	assert_int_equal(verdict_after(2), VERDICT_INCONCLUSIVE);
	assert_int_equal(verdict_after(0), VERDICT_INCONCLUSIVE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_search_that_was_mostly_blocked_does_not_pass),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
