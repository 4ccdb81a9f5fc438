#!/bin/bash
# `fuzz mad` on targets in the worker itself.
# Also under sanitizers.
. harness/tests/lib.sh

fuzz() {
	"$IBCONFORM" fuzz mad --seed 1 "$@"
}

scripts_of() {
	jq -r '.findings[]?.script_file' "$1/results.jsonl"
}

figure() {
	jq ".fuzzed[0]?.$2 | values" "$1/results.jsonl"
}

# agent NAME SED-SCRIPT: the example handler, changed.
agent() {
	sed "$2" "$ROOT/docs/examples/pma_agent.c" |
		cc -shared -fPIC -o "$1.so" -I"$ROOT/conformance/model/include" -I"$ROOT/codecs/include" \
			-x c - -x none "${BUILD%/asan}/libibcodec.a"
}

test_the_correct_model_is_not_accused() {
	local fabric
	exits 0 fuzz --lab model --sequences 1500 -o out
	same 'fuzz/mad pass' "$(verdicts out)"
	exits 0 fuzz --lab model --sequences 1000 --fault busy --fault background-traffic \
		--fault reserved-echoed --fault one-lost -o varied
	silent findings varied
	for fabric in slow-peer lazy-deletion unkept-counters virtual-function; do
		exits 0 fuzz --lab model --sequences 700 --fault fabric-$fabric -o $fabric
	done
	[ ! -e out/in-flight ]
}

test_a_finding_is_shrunk_to_a_script_that_shows_it() {
	local script
	exits 1 fuzz --lab model --fault leave-reply-stale --findings 1 -o out
	same 'fuzz/mad/sm/mcm-leave-subset/joinstate mcm-leave-subset:JoinState fail' "$(findings out)"
	script=$(scripts_of out)
	[ "$(grep -c '^send' "$script")" -le 3 ]
	exits 1 "$IBCONFORM" replay --lab model --fault leave-reply-stale -o again "$script"
	exits 0 "$IBCONFORM" replay --lab model -o mended "$script"
	exits 0 "$IBCONFORM" verify out
}

test_a_counter_that_wraps_to_zero_breaks_no_other_rule() {
	exits 0 fuzz --lab model --fault extended-packets-wrap --sequences 30000 -o out
	same 'pma-saturates-64:PortRcvPkts warn' "$(findings out | cut -d ' ' -f 2-)"
}

test_a_reserved_bit_is_named_as_the_sweeps_name_it() {
	exits 1 fuzz --lab model --fault join-reserved-refused --findings 1 -o out
	exits 1 "$IBCONFORM" run --lab model --fault join-reserved-refused -o swept sa/reserved/create
	same "$(findings swept | cut -d ' ' -f 2 | cut -d : -f 1,2)" \
		"$(findings out | cut -d ' ' -f 2 | cut -d : -f 1,2)"
}

test_a_seed_repeats_and_duplicates_merge() {
	local run
	for run in one two; do
		exits 1 fuzz --lab model --fault join-replaces --sequences 600 -o $run
		jq -c '.fuzzed[0]? | values | del(.ms, .mads, .coverage)' $run/results.jsonl >$run.figures
	done
	same "$(findings one)" "$(findings two)"
	same "$(cat one.figures)" "$(cat two.figures)"
	same "$(findings one | sort -u)" "$(findings one | sort)"
	exits 0 "$IBCONFORM" diff one two
}

test_waivers_and_diff_work_on_findings() {
	echo 'fuzz/mad/* mad-bad-version:* model * known' >waivers
	exits 0 fuzz --lab model --sequences 50 -o before
	exits 0 fuzz --lab model --fault pma-any-class-version --findings 1 --waivers waivers -o waived
	has stdout 'waived: known'
	exits 1 fuzz --lab model --fault join-replaces --findings 1 -o after
	exits 1 "$IBCONFORM" diff before after
	exits 0 "$IBCONFORM" diff after before
	exits 0 "$IBCONFORM" fuzz mad --lab model --seed 99 --sequences 10 -o other
	exits 1 "$IBCONFORM" diff other after
	has stdout '0 regressions, 0 lost, 1 newly found'
	exits 2 "$IBCONFORM" run -o other --resume
	has stderr 'began with a fuzzer'
	exits 1 fuzz --lab model --fault pma-any-class-version --fault join-replaces --findings 1 \
		--waivers waivers --new-only -o new
	lacks stdout mad-bad-version
}

test_a_dead_target_is_one_finding_and_is_replaced() {
	exits 1 fuzz --lab model --fault sa-dies-on-bad-attribute --sequences 2000 -o out
	same 'mad-alive:SA' "$(findings out | cut -d ' ' -f 2)"
	same 1 "$(grep -c '^send' "$(scripts_of out)")"
	same 2000 "$(figure out sequences)"
	[ "$(figure out restarts)" -gt 1 ]
}

test_a_crash_is_shrunk_to_a_script_that_passes_once_it_is_mended() {
	agent crash 's/return IBC_STATUS_BAD_VERSION;/__builtin_trap();/'
	agent mended ''
	exits 1 fuzz --agent crash.so --findings 1 -o out
	same 'mad-alive:PMA' "$(findings out | cut -d ' ' -f 2)"
	same 1 "$(grep -c '^send' "$(scripts_of out)")"
	exits 1 "$IBCONFORM" replay --agent crash.so -o again "$(scripts_of out)"
	has stdout crashed
	exits 0 "$IBCONFORM" replay --agent mended.so -o mended "$(scripts_of out)"
}

# trap_in NAME CONDITION: a handler that aborts on a request `m` that meets it.
trap_in() {
	agent "$1" "/^static size_t handle/,/^}/s/(void)state;/(void)state; const uint8_t *m = call->request; if ($2) __builtin_trap();/"
}

test_a_handler_gets_what_a_fabric_never_would() {
	local name
	trap_in byte 'm[1] == 4 \&\& m[251] == 0xa7'
	trap_in vendor 'm[1] >= 0x30 \&\& m[1] <= 0x4f'
	trap_in segment 'm[1] == 3 \&\& m[25] == 1 \&\& m[26] \& 1'
	trap_in port-info 'm[1] == 1 \&\& m[3] == 2 \&\& m[17] == 0x15 \&\& m[81]'
	for name in byte vendor segment port-info; do
		exits 1 fuzz --agent $name.so --findings 1 --sequences 100000 -o $name
		same 1 "$(grep -c '^send .* verbatim' "$(scripts_of $name)")"
	done
	grep -qE '^send PMA [^ ]+ [^ ]+ verbatim byte\[251\]=0xa7$' "$(scripts_of byte)"
}

test_a_finding_that_a_fresh_target_does_not_show_has_no_script() {
	agent worn '/^static size_t handle/,/^}/s/(void)state;/(void)state; static int calls; if (++calls == 900) __builtin_trap();/'
	exits 1 fuzz --agent worn.so --findings 1 -o out
	has stdout 'it did not repeat'
	same false "$(jq '.findings[]?.repeated' out/results.jsonl)"
	[ ! -e out/scripts ]
}

test_a_search_goes_on_from_its_corpus() {
	local kept
	exits 0 fuzz --lab model --sequences 2300 --corpus corpus -o first
	kept=$(find corpus/mad -type f | wc -l)
	[ -n "$(ls corpus/mad-verbatim)" ]
	exits 0 "$IBCONFORM" fuzz mad --lab model --seed 2 --sequences "$kept" --corpus corpus -o second
	exits 0 "$IBCONFORM" fuzz mad --lab model --seed 2 --sequences "$kept" -o bare
	[ "$(figure second behaviours)" -gt $(($(figure bare behaviours) * 5 / 4)) ]
	has first/report.html '<polyline'
	exits 2 fuzz --lab model --corpus first/report.html
	has stderr 'must be a folder'
}

test_an_input_of_the_agent_harness_can_be_run() {
	exits 0 fuzz --lab model --input "$ROOT/corpus/agent/create-query-leave" -o clean
	same 3 "$(grep -c '^send SA' clean/scripts/input.script)"
	exits 0 "$IBCONFORM" replay --lab model -o again clean/scripts/input.script
	exits 1 fuzz --lab model --fault leave-answered-as-get \
		--input "$ROOT/corpus/agent/create-query-leave" -o out
	has stdout 'mad-reply-header:Method:Delete.MCMemberRecord'
}

test_bad_usage_names_the_cause() {
	exits 2 "$IBCONFORM" fuzz --lab model
	has stderr 'mad, verbs or wire'
	exits 2 fuzz --lab model --time 1h
	has stderr "--time, in seconds, takes 1 to"
	exits 2 fuzz --lab model --input missing
	has stderr 'cannot read missing'
}

run_tests
