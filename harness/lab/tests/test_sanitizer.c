#include "codecs/tests/unit.h"
#include "harness/lab/sanitizer.h"

#include <string.h>

#define KASAN(time, offset)                                                                      \
	"[ " time "] BUG: KASAN: slab-out-of-bounds in copy_in+0x" offset "/0x90 [rdma_rxe]\r\n" \
	"[ " time "] Call Trace:\r\n"                                                            \
	"[ " time "]  <IRQ>\r\n"                                                                 \
	"[ " time "]  dump_stack_lvl+0x48/0x5f\r\n"                                              \
	"[ " time "]  ? stale+0x1/0x2 [ib_core]\r\n"                                             \
	"[ " time "]  memcpy+0x20/0x60\r\n"                                                      \
	"[ " time "]  copy_in.cold+0x" offset "/0x90 [rdma_rxe]\r\n"                             \
	"[ " time "]  take_packet+0x11/0x40 [rdma_rxe]\r\n"                                      \
	"[ " time "]  run_task+0x11/0x40 [rdma_rxe]\r\n"                                         \
	"[ " time "]  </IRQ>\r\n"

/* Of each report, with a space after it. */
static const char *keys_in(const char *text)
{
	static char keys[1024];
	FILE *log = fmemopen(NULL, strlen(text) + 1, "w+");
	struct sanitizer_report report;
	size_t used = 0;

	fputs(text, log);
	rewind(log);
	for (*keys = '\0'; sanitizer_next(log, &report);) {
		struct finding *f = sanitizer_finding(&report, COMPONENT_SM, NULL);

		used += (size_t)snprintf(keys + used, sizeof(keys) - used, "%s/%s ",
					 component_name(f->component), strchr(f->key, ':') + 1);
		finding_drop(f);
	}
	fclose(log);
	return keys;
}

TEST(one_bug_in_a_kernel_has_one_name)
{
	assert_string_equal(keys_in(KASAN("1.5", "1a") "noise\n" KASAN("9.25", "2c")),
			    "driver/bad-pointer:copy_in.take_packet "
			    "driver/bad-pointer:copy_in.take_packet ");
}

TEST(an_oops_is_named_from_where_it_stopped)
{
	assert_string_equal(keys_in("BUG: kernel NULL pointer dereference, address: 08\n"
				    "RIP: 0010:find_id+0x2f/0x80 [ib_cm]\n"
				    "Call Trace:\n <TASK>\n handle+0x1/0x9 [ib_cm]\n </TASK>\n"),
			    "kernel/bad-pointer:find_id.handle ");
}

TEST(a_program_is_named_by_its_own_frames)
{
	assert_string_equal(
		keys_in("==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x6\n"
			"READ of size 4 at 0x6 thread T3\n"
			"    #0 0x55 in __asan_memcpy (opensm+0x1)\n"
			"    #1 0x56 in respond a.c:1:2\n"
			"    #2 0x57 in serve a.c:9:2\n\n"
			"freed by thread T1 here:\n"
			"    #0 0x58 in other b.c:1\n"
			"b.c:3:4: runtime error: shift exponent 40 is too large\n"
			"    #0 0x59 in mask b.c:3:4\n"
			"SUMMARY: UndefinedBehaviorSanitizer\n"),
		"sm/bad-pointer:respond.serve sm/undefined-behaviour:mask ");
}

#define ASAN(kind) \
	"==7==ERROR: AddressSanitizer: " kind " on 0x6\n    #0 0x56 in look_up a.c:1:2\n\n"

TEST(a_wrong_index_has_one_name_wherever_it_lands)
{
	assert_string_equal(
		keys_in(ASAN("SEGV") ASAN("heap-buffer-overflow") ASAN("attempting double-free")),
		"sm/bad-pointer:look_up sm/bad-pointer:look_up sm/double-free:look_up ");
}

TEST(other_lines_are_no_report)
{
	assert_string_equal(keys_in("osm_sa: ERR 1B12: BUG in request\nKernel panic\n"), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_bug_in_a_kernel_has_one_name),
		cmocka_unit_test(an_oops_is_named_from_where_it_stopped),
		cmocka_unit_test(a_program_is_named_by_its_own_frames),
		cmocka_unit_test(a_wrong_index_has_one_name_wherever_it_lands),
		cmocka_unit_test(other_lines_are_no_report),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
