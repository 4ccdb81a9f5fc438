#!/bin/bash
# libFuzzer, AFL++ and the OSS-Fuzz script. To save time, only that last build has a sanitizer.
. harness/tests/lib.sh

FUZZ=$BUILD/fuzz-quick

quick_make() {
	make -s -C "$ROOT" BUILD="$BUILD" FUZZ="$FUZZ" FUZZ_CFLAGS=-O0 "$@"
}

campaign() {
	local folder=$PWD/campaign
	(cd "$ROOT" && FUZZ=$FUZZ CAMPAIGN=$folder harness/fuzz/campaign.sh "$@")
}

test_every_harness_runs_under_libfuzzer_with_its_dictionary() {
	local seeds name
	exits 0 quick_make fuzzers-libfuzzer
	for seeds in "$ROOT"/corpus/*/; do
		name=$(basename "$seeds")
		exits 0 "$FUZZ/libfuzzer/$name" -seed=1 -runs=100 -dict="$FUZZ/dictionaries/$name.dict"
	done
}

test_a_vendors_handler_is_one_command_and_its_bug_comes_as_a_script() {
	sed 's/if (select & field->mask_bits)/if (select \& field->mask_bits \& ~4)/' \
		"$ROOT/docs/examples/pma_agent.c" >handler.c
	exits 0 quick_make fuzz-agent AGENT="$PWD/handler.c" AGENT_CFLAGS=-Icodecs/include
	exits 77 "$FUZZ/own/libfuzzer/agent" -seed=1 -runs=200000
	has stderr 'expect LinkDownedCounter'
	sed '/^static size_t handle/,/^}/s/(void)state;/uint32_t word; memcpy(\&word, call->request + 133, 4); if (word == 0x9d3c71e5) __builtin_trap();/' \
		"$ROOT/docs/examples/pma_agent.c" >magic.c
	exits 0 quick_make fuzz-agent AGENT="$PWD/magic.c" AGENT_CFLAGS=-Icodecs/include
	exits 77 "$FUZZ/own/libfuzzer/agent" -seed=1 -runs=100000
	has stderr 'deadly signal'
	exits 2 quick_make fuzz AGENT=handler.so
	has stderr "the handler's sources"
	exits 2 quick_make fuzz HARNESSES=rmp
	has stderr "no harness 'rmp'"
}

test_a_campaign_keeps_what_it_finds_and_goes_on_from_its_corpus() {
	exits 0 quick_make fuzzers-libfuzzer HARNESSES='rmpp agent'
	exits 0 campaign run libfuzzer 1 1 rmpp
	ls campaign/corpus/rmpp >before
	# Alone, since a second worker could change the folder before this one has counted it.
	exits 0 campaign run libfuzzer 1s 1 rmpp
	has campaign/logs/rmpp.1 "$(wc -l <before) files found in $PWD/campaign/corpus/rmpp"
	exits 0 campaign run libfuzzer 1 2 rmpp
	has campaign/logs/rmpp.2 "files found in $PWD/campaign/corpus/rmpp"
	exits 2 campaign run libfuzzer soon 1 rmpp
	has stderr 'TIME is like'

	# With a seed of its own, so that the merge has little to do.
	mkdir -p tree/corpus/agent
	cp "$ROOT/corpus/agent/create-query-leave" tree/corpus/agent
	cd tree
	export FUZZ CAMPAIGN=campaign
	IBCONFORM_FAULT=leave-answered-as-get exits 1 "$ROOT/harness/fuzz/campaign.sh" run libfuzzer 1 1 agent
	has stdout "still fails: IBCONFORM_FAULT='leave-answered-as-get' "
	IBCONFORM_WAIVERS=absent exits 2 "$ROOT/harness/fuzz/campaign.sh" run libfuzzer 1 1 agent
	has stderr 'cannot read absent'
}

test_afl_runs_persistently_with_our_mutator_and_its_instances_sync() {
	# AFL++ insists on sanitizer options of its own, and on how the machine keeps core dumps.
	unset ASAN_OPTIONS UBSAN_OPTIONS
	export AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1
	exits 0 quick_make fuzzers-libfuzzer fuzzers-afl HARNESSES=rmpp
	NODE=one exits 0 campaign run afl 1 2 rmpp
	[ -s campaign/afl/rmpp/one-2/fuzzer_stats ]
	has campaign/logs/rmpp.1 'Persistent mode binary detected'
	has campaign/logs/rmpp.1 'installed successfully'
	# Another machine's queue, as rsync would bring it, with an input that the seeds lack.
	mkdir -p tree/corpus/rmpp tree/campaign/afl/rmpp/far-1/queue
	echo seed >tree/corpus/rmpp/seed
	cp "$ROOT/corpus/rmpp/three-segments" tree/campaign/afl/rmpp/far-1/queue/id:000000,far
	cd tree
	FUZZ=$FUZZ CAMPAIGN=campaign NODE=near exits 0 "$ROOT/harness/fuzz/campaign.sh" run afl 1 1 rmpp
	ls campaign/afl/rmpp/near-1/queue >queue
	has queue 'sync:far-1'
}

test_the_oss_fuzz_script_leaves_all_that_a_harness_needs() {
	exits 0 env CC=clang CXX=clang LIB_FUZZING_ENGINE=-fsanitize=fuzzer OUT="$PWD/out" WORK="$BUILD" \
		CFLAGS='-O0 -fsanitize=address,fuzzer-no-link' CXXFLAGS=-fsanitize=address HARNESSES=libibmad \
		"$ROOT/harness/deploy/oss-fuzz-build.sh"
	mv out moved
	ldd moved/libibmad >libraries
	has libraries "$PWD/moved/lib/libibumad.so"
	[ -s moved/libibmad_seed_corpus.zip ]
	exits 0 moved/libibmad -runs=1000 -dict=moved/libibmad.dict
}

run_tests
