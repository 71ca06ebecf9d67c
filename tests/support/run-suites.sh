#!/bin/sh
# Runs the test suites given as arguments, and adds up their results.
# A suite is an executable. Its last line says "N passed", "N failed" and "N skipped" as far as they
# apply; without such a line it is one test, which status 0 passes and status 77 skips.
set -u

output=$(mktemp)
trap 'rm -f "$output"' EXIT
trap 'exit 130' INT TERM
passed=0 failed=0 skipped=0

stated() {
    count=$(tail -n 1 "$output" | grep -Eo "[0-9]+ $1" | cut -d ' ' -f 1)
    echo "${count:-0}"
}

# Runs of this script that name one file in SUITE_LOCK leave the machine to a suite with MPICH.
# Beside other work its ranks are now and then held up for long enough to fail a test of latency.
exec 9>"${SUITE_LOCK:-/dev/null}"
take_turn() {
    [ -n "${SUITE_LOCK:-}" ] || return 0
    case $1 in
    *_mpich) flock -x 9 ;;
    *) flock -u 9 && flock -s 9 ;;
    esac
}

for suite in "$@"; do
    take_turn "$suite"
    began=$(date +%s)
    "$suite" >"$output" 2>&1 </dev/null 9>&-
    status=$?
    good=$(stated passed) bad=$(stated failed) left=$(stated skipped)
    if [ $((good + bad + left)) -gt 0 ]; then
        sed '$d' "$output"
    else
        cat "$output"
        [ "$status" -eq 0 ] && good=1
        [ "$status" -eq 77 ] && left=1 status=0
    fi
    [ "$status" -ne 0 ] && [ "$bad" -eq 0 ] && bad=1
    verdict=ok
    [ "$bad" -gt 0 ] && verdict=FAILED
    printf '%-6s %s (%d of %d, %d s)\n' "$verdict" "$suite" "$good" $((good + bad + left)) \
        $(($(date +%s) - began))
    passed=$((passed + good)) failed=$((failed + bad)) skipped=$((skipped + left))
done

echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" -eq 0 ] && [ $((passed + skipped)) -gt 0 ]
