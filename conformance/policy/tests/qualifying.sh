#!/bin/bash
# The commands of docs/qualifying.md for an InfiniBand adapter, as written, on qib.
. harness/tests/lib.sh
. reports/tests/runs.sh

test_the_walk_through_ends_in_a_qualified_adapter() {
	local page=$ROOT/docs/qualifying.md
	{
		echo "export PATH=$BUILD:\$PATH"
		# shellcheck disable=SC2016 # the page's own backquotes
		sed -n 's/^| InfiniBand | `\(.*\)` |$/\1/p' "$page" | sed s/mlx5_/qib/g
		# shellcheck disable=SC2016
		sed -n '/^## 2\./,$p' "$page" | sed -n '/^```sh/,/^```$/{/^```/!s/$/; echo $? >>statuses/p}'
	} >commands.sh
	exits 0 "$IBCONFORM" lab qib -- bash commands.sh </dev/null
	# The finding that is repeated has a stock waiver, which a run with no profile heeds.
	same '0 1 0 0 0 0 0' "$(xargs <statuses)"
	has stdout 'tries: 5 fail'
	no_line stdout '^Missing'
	same 'not qualified []' "$(field adapter end '.qualification | "\(.answer) \(.missing + .doubts)"')"
	has stdout 'not tested   pma/counters/values: needs --stimulus'
	grep -qx 'Profile ib-hca:2: qualified, with [0-9]* accepted deviations' stdout
}

run_tests
