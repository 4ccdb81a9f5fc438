#!/bin/bash
# A fuzzing campaign, which lives in $CAMPAIGN and goes on from where it stopped.
#   campaign.sh run ENGINE SECONDS JOBS HARNESS...   exit status 1 while an input still crashes
#   campaign.sh keep HARNESS...                      adds the inputs that reach new code to corpus/
set -euo pipefail
: "${FUZZ:?}" "${CAMPAIGN:?}"
readonly MAX_LEN=4096 HANG_SECONDS=25

usage() {
	echo "make fuzz: $*" >&2
	exit 2
}

run_libfuzzer() {
	local name=$1 seconds=$2 worker=$3
	"$FUZZ/libfuzzer/$name" -max_total_time="$seconds" -max_len=$MAX_LEN -timeout=$HANG_SECONDS \
		-dict="$FUZZ/dictionaries/$name.dict" -artifact_prefix="$CAMPAIGN/findings/$name/" \
		"$CAMPAIGN/corpus/$name" "corpus/$name" >"$CAMPAIGN/logs/$name.$worker" 2>&1
}

# The first worker is this machine's main instance, which gathers what the others find.
run_afl() {
	local name=$1 seconds=$2 worker=$3 role=-S mutator=$FUZZ/mutators/$1.so
	[ "$worker" -gt 1 ] || role=-M
	local operands=()
	[ ! -s "$FUZZ/operands.dict" ] || operands=(-x "$FUZZ/operands.dict")
	[ ! -e "$mutator" ] || export AFL_CUSTOM_MUTATOR_LIBRARY=$mutator
	IBCONFORM_OPERANDS=$FUZZ/operands.dict \
		AFL_AUTORESUME=1 AFL_NO_UI=1 AFL_NO_AFFINITY=1 AFL_SKIP_CPUFREQ=1 AFL_IMPORT_FIRST=1 \
		afl-fuzz $role "${NODE:-$(uname -n | tr -cd 'A-Za-z0-9_-' | tail -c 20)}-$worker" \
		-V "$seconds" -G $MAX_LEN -t ${HANG_SECONDS}000 -x "$FUZZ/dictionaries/$name.dict" \
		"${operands[@]}" -i "corpus/$name" -o "$CAMPAIGN/afl/$name" -- "$FUZZ/afl/$name" \
		>"$CAMPAIGN/logs/$name.$worker" 2>&1
}

# Copies files into a folder under their SHA-1, as libFuzzer names them.
gather() {
	local to=$1 sum file
	shift
	find "$@" -type f -name 'id:*' -exec sha1sum {} + |
		while read -r sum file; do cp "$file" "$to$sum"; done
}

gather_afl() {
	local name=$1
	gather "$CAMPAIGN/corpus/$name/" "$CAMPAIGN/afl/$name" -path '*/queue/*' -not -path '*/.state/*'
	gather "$CAMPAIGN/findings/$name/crash-" "$CAMPAIGN/afl/$name" -path '*/crashes*/*'
	gather "$CAMPAIGN/findings/$name/timeout-" "$CAMPAIGN/afl/$name" -path '*/hangs*/*'
}

# merge HARNESS FLAG... TO FROM...: adds to TO the inputs that reach something new.
merge() {
	local name=$1
	shift
	"$FUZZ/libfuzzer/$name" -merge=1 -timeout=$HANG_SECONDS \
		-artifact_prefix="$CAMPAIGN/findings/$name/" "$@" >"$CAMPAIGN/logs/$name.merge" 2>&1
}

# The old inputs go only once the smaller set is in their place.
minimise() {
	local name=$1 corpus=$CAMPAIGN/corpus/$1 smaller=$CAMPAIGN/corpus/.$1 file
	rm -rf "$smaller"
	mkdir "$smaller"
	merge "$name" "$smaller" "$corpus" "corpus/$name"
	cp -r "$smaller/." "$corpus"
	for file in "$corpus"/*; do
		[ -e "$smaller/${file##*/}" ] || rm -f "$file"
	done
	rm -r "$smaller"
}

# Prints each kept input that still fails, with the command that shows it.
open_findings() {
	local name=$1 file settings=${IBCONFORM_FAULT:+IBCONFORM_FAULT=${IBCONFORM_FAULT@Q} }
	settings+=${IBCONFORM_WAIVERS:+IBCONFORM_WAIVERS=${IBCONFORM_WAIVERS@Q} }
	for file in "$CAMPAIGN/findings/$name"/*; do
		[ -f "$file" ] || continue
		"$FUZZ/libfuzzer/$name" -timeout=$HANG_SECONDS "$file" >/dev/null 2>&1 ||
			echo "  still fails: $settings$FUZZ/libfuzzer/$name $file"
	done
}

fuzz_one() {
	local engine=$1 seconds=$2 jobs=$3 name=$4 workers=() stopped='' open pid
	for ((worker = 1; worker <= jobs; worker++)); do
		"run_$engine" "$name" "$seconds" "$worker" &
		workers+=($!)
	done
	for pid in "${workers[@]}"; do wait "$pid" || stopped=yes; done
	[ "$engine" != afl ] || gather_afl "$name"
	minimise "$name"
	open=$(open_findings "$name")
	printf '%-10s %5d inputs\n' "$name" "$(find "$CAMPAIGN/corpus/$name" -type f | wc -l)"
	[ -n "$open$stopped" ] || return 0
	echo "${open:-  $engine stopped early: see $CAMPAIGN/logs/$name.*}"
	failed=1
}

prepare() {
	local name
	for name; do
		[ -d "corpus/$name" ] || usage "there is no harness '$name'"
		mkdir -p "$CAMPAIGN"/{corpus,findings,afl}/"$name" "$CAMPAIGN/logs"
		# Or every input would be kept as a crash.
		"$FUZZ/libfuzzer/$name" -runs=0 -artifact_prefix="$CAMPAIGN/logs/" >"$CAMPAIGN/logs/$name.start" 2>&1 ||
			usage "$name cannot start: $(grep -vm 1 ^INFO "$CAMPAIGN/logs/$name.start")"
	done
}

# run_live SECONDS FUZZER:LAB, with the lab's instrumented target if that has been built.
run_live() {
	local lab=${2#*:} name=${2/:/-} kernel=() status=0
	[[ $lab != @(rxe|qib) || ! -e $BUILD/lab-kernel ]] || kernel=(--kernel "$BUILD/lab-kernel")
	[ "$lab" != sim ] || PATH=$(realpath -m "$BUILD/lab-opensm/bin"):$PATH
	mkdir -p "$CAMPAIGN/live/corpus/$lab"
	"$BUILD/ibconform" fuzz "${2%:*}" --lab "$lab" "${kernel[@]}" --time "$1" --new-only \
		--corpus "$CAMPAIGN/live/corpus/$lab" -o "$CAMPAIGN/live/$name-$(date +%Y%m%d-%H%M%S)" \
		>"$CAMPAIGN/logs/$name" 2>&1 || status=$?
	printf '%-10s exit status %d: see %s\n' "$2" $status "$CAMPAIGN/logs/$name"
	return $status
}

run() {
	local engine=$1 time=$2 jobs=$3 seconds name live=() pid
	shift 3
	[[ $engine =~ ^(libfuzzer|afl)$ ]] || usage "ENGINE is libfuzzer or afl, not '$engine'"
	[[ $jobs =~ ^[1-9][0-9]{0,3}$ ]] || usage "JOBS is a number from 1 to 9999, not '$jobs'"
	[[ ${time,,} =~ ^([1-9][0-9]{0,8})([smh]?)$ ]] ||
		usage "TIME is like 90, 90s, 10m or 8h, not '$time'"
	case ${BASH_REMATCH[2]} in
	h) seconds=$((BASH_REMATCH[1] * 3600)) ;;
	m) seconds=$((BASH_REMATCH[1] * 60)) ;;
	*) seconds=${BASH_REMATCH[1]} ;;
	esac
	for name in ${LIVE-}; do
		[[ $name =~ ^(mad|verbs|wire):(model|sim|rxe|qib)$ ]] || usage "LIVE is like 'mad:sim wire:rxe', not '$name'"
	done
	prepare "$@"
	for name in ${LIVE-}; do
		run_live "$seconds" "$name" &
		live+=($!)
	done
	seconds=$(((seconds + $# - 1) / $#))
	echo "fuzz: $engine, $jobs at a time, $seconds s for each harness, in $CAMPAIGN"
	failed=0
	for name; do fuzz_one "$engine" "$seconds" "$jobs" "$name"; done
	for pid in "${live[@]}"; do wait "$pid" || failed=1; done
	return $failed
}

# By edges alone and not by how often each is taken, which keeps corpus/ small.
keep() {
	local name
	prepare "$@"
	for name; do merge "$name" -use_counters=0 "corpus/$name" "$CAMPAIGN/corpus/$name"; done
}

"$@"
