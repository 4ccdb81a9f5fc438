#!/bin/bash
# Wire scripts, the CM cases and fuzz wire. One guest does all the runs.
. harness/tests/lib.sh

RESULTS=$SCRATCH/guest
mkdir "$RESULTS"
cd "$RESULTS" || exit

# Each has one wrong expectation, on its last line.
n=10
while read -r lines; do
	n=$((n + 1))
	tr ';' '\n' <<<"wire 1;qp rc;move rts timeout=0;$lines" >wrong$n.script
done <<'END'
send write-only length=8;expect nak-access
send write-only length=8;expect none
send write-only length=8;expect ack MSN == 2
post send length=20 data=1;expect send-only data == 2
post send length=20;drop;send nak-access;poll send status == SUCCESS
post send length=20;drop;send ack;poll send none
post recv length=20;send send-only length=20 data=1;poll recv data == 2
send write-only length=20 data=1;memory at=0 length=21 data == 1 within=1000
send write-only length=8 R_Key=$rkey+1;query qp_state == rts within=1000 timeout == 1
modify rtr;expect result == accepted
event SQ_DRAINED within=1000
cm listen;send REQ;event CONNECT_REQUEST;cm reject;expect REJ Reason == 8
END
tr ';' '\n' >window.script <<'END'
wire 1;qp rc;move rts timeout=0;window w at=64 length=64 access=2 type=2;poll send status == SUCCESS
send write-only length=8 data=3 VA=$memory+64 R_Key=$w_rkey;expect ack;memory at=64 length=8 data == 3
send read VA=$memory+64 R_Key=$w_rkey DMALen=8;expect nak-access
END
tr ';' '\n' >group.script <<'END'
wire 1;qp ud local;move rts;post recv length=200;multicast;poll recv none within=0
attach;expect result == accepted;multicast;poll recv status == SUCCESS byte_len == 101
END
printf 'wire 1\nqp rc\ndrop within=1000\n' >nothing.script
awk '/^### The CM/ { cm = 1 } cm && /^```/ { if (inside++) exit; next } inside' \
	"$ROOT/docs/scripts.md" >cm.script

cat >job <<END
target='-C rxe0 --peer rxe1:1 --wire eth1 --allow disrupt --rate 0'
faults='--fault cm-wrong-reason,wire-last-byte-lost,unsignaled-not-flushed'
"$IBCONFORM" run \$target -o cm --exclude cm/connector/lost/req cm >cm.log
"$IBCONFORM" run \$target \$faults -o faulty cm/listener/no-service verbs/post/send/rc/init \
	wire/responder/operation/rc/read verbs/flush/outstanding/send/rc/rts verbs/feature/sqe
"$IBCONFORM" replay \$target \$faults -o again faulty/scripts/*.script
"$IBCONFORM" fuzz wire \$target -o clean --seed 1 --sequences 20 --new-only >clean.log
"$IBCONFORM" fuzz wire \$target \$faults -o found --seed 1 --sequences 200 --new-only --findings 1
"$IBCONFORM" replay \$target \$faults -o found-again found/scripts/*.script
"$IBCONFORM" replay \$target -o own "$ROOT/docs/examples/lost_packet.script" {cm,nothing,window,group}.script \
	wrong*.script faulty/scripts/{cm,wire,verbs.flush}.*.script found/scripts/*.script
END
"$IBCONFORM" lab rxe -- bash job </dev/null >log 2>&1 || :
cd "$ROOT" || exit

rules() {
	jq -r '.findings[]?.key | split(":")[0]' "$RESULTS/$1/results.jsonl" | sort
}

test_the_cm_cases_find_only_what_is_known() {
	has "$RESULTS/cm.log" '60 cases: 55 pass, 0 fail, 5 warn (5 waived)'
}

test_each_finding_has_a_script_that_breaks_its_rule() {
	same "$(rules faulty)" "$(rules again)"
	rules faulty | grep -qx cm-rejects
	rules faulty | grep -qx wire-executes
	same verbs.feature.sqe "$(cd "$RESULTS/faulty/scripts" && grep -l '^case ' -- *.script |
		cut -d. -f1-3 | sort -u)"
}

test_the_examples_pass_and_so_do_the_scripts_once_the_device_is_mended() {
	verdicts "$RESULTS/own" | grep -vE '^script/(wrong|nothing)' >right
	[ "$(wc -l <right)" -ge 7 ]
	no_line right -v ' pass$'
}

test_the_fuzzer_accuses_only_a_faulty_device_and_shrinks_what_it_finds() {
	has "$RESULTS/clean.log" "Fuzzed 20 sequences"
	same "fuzz/wire pass" "$(verdicts "$RESULTS/clean")"
	[ -n "$(rules found)" ]
	same "$(rules found)" "$(rules found-again)"
	# Each step has a comment of one word.
	[ "$(cat "$RESULTS"/found/scripts/*.script | grep -c "^# [a-z-]*$")" -le 2 ]
}

test_each_kind_of_expectation_can_fail() {
	same 'packet packet MSN data status send.completion data data qp_state+timeout result SQ_DRAINED Reason' \
		"$(jq -r 'select(.id // "" | test("wrong")) | [.findings[].key | split(":")[1]] | join("+")' \
			"$RESULTS/own/results.jsonl" | xargs)"
	verdicts "$RESULTS/own" | grep -qx 'script/nothing inconclusive'
}

test_a_wrong_line_is_refused_with_its_cause() {
	while IFS='|' read -r lines cause; do
		tr ';' '\n' <<<"wire 1;$lines" >bad.script
		exits 2 "$IBCONFORM" replay --check bad.script
		has stderr "$cause"
	done <<-'END'
		send ack|bad.script:2: send comes after a qp line
		qp rc local;send ack|is not on the wire
		qp rc;send akc|there is no packet 'akc'; there are send-first
		qp rc;send ack DMALen=1|this packet has no DMALen
		qp rc;send ack PSN=0x1000000|PSN takes a number up to 16777215
		qp rc;send ack DestQP=1|no line sets DestQP
		qp rc;send ack flip=63|no line sets DestQP
		qp rc;send ack flip=128|only 128 bits
		qp rc;send send-only length=4097|up to 4096 bytes
		qp rc;post send at=32767 length=2|32768 bytes of memory
		qp rc;post send more;post recv|the same queue
		qp rc local;move rts ah_attr.dlid=5|no line sets ah_attr.dlid
		qp rc;poll send status < SUCCESS|status takes == or !=
		qp rc;expect PSN == 1|has no 'PSN'
		qp rc;window w type=0|type is 1 or 2
		qp rc;use 2|from 1 to 1
		send REQ ServiceID=1|could reach others
		send REQ flip=700|no line changes PrimaryLocalPortGID
		case sa/nothing key|there is no verbs, wire or CM case
	END
}

run_tests
