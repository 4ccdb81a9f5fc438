#!/bin/bash
# The qib lab: its chip, and the suite on it.
. harness/tests/lib.sh

test_the_hcas_behave_as_hardware_does() {
	exits 0 "$IBCONFORM" lab qib -- env -C "$ROOT" harness/lab/qib/tests/in_guest.sh </dev/null
	same 5 "$(grep -c '^ok' stdout)"
}

# Each failure is waived, each waiver for qib is used, and no case is left in doubt by the lab.
test_the_whole_suite_runs_as_known() {
	local id
	exits 0 "$IBCONFORM" run --lab qib -o out
	silent jq -r '.findings[]? | select(.waiver | not).key' out/results.jsonl
	lacks stdout 'no longer found'
	verdicts out >all
	no_line all -E '^(cm|pma|sa|smp|verbs)/.* (error|inconclusive)$'
	for id in sa/mcmember/table/long sa/mcmember/join/pairs-shared verbs/mcast/join \
		smp/capability-mask/sm-bit pma/counters/values pma/extended/counting \
		cm/listener/accept cm/connector/connect cm/sidr/resolve; do
		has all "$id pass"
	done
	findings out >found
	has found 'verbs/error/remote/bad-rkey/rc/write wc-remote-error:send.status:signaled/RETRY_EXC_ERR fail'
}

# With the link disabled, another LID, the default P_Key moved, a key that locks the SM out, and a sample.
test_a_bench_run_that_is_killed_is_undone() {
	exits 0 "$IBCONFORM" lab qib -- "$ROOT/harness/lab/qib/tests/killed_bench.sh" "$IBCONFORM" \
		"$BUILD/tests/kill-at.so" smp/state/physical:2 smp/set/lid:1 smp/p-key-table/set:1 \
		smp/protection/level-2:1 pma/samples/take:1 </dev/null
	same 5 "$(grep -c '^ok' stdout)"
}

test_a_kernel_that_has_no_source_is_refused() {
	echo 'Linux version 6.1.0-9' >image
	exits 2 "$IBCONFORM" run --lab qib --kernel image -o out
	has stderr '--kernel must be a series'
}

run_tests
