#!/bin/sh
# Runs the test suites given as arguments, and adds up their results. Most of a suite's time is
# waiting, so AT_ONCE of them run side by side, with their scratch folders in memory. Those that
# ALONE lists follow, one at a time and on the disk.
# A suite is an executable. Its last line says "N passed", "N failed" and "N skipped" as far as they
# apply; without such a line it is one test, which status 0 passes and status 77 skips.
set -u

stated() {
    count=$(tail -n 1 "$output" | grep -Eo "[0-9]+ $1" | cut -d ' ' -f 1)
    echo "${count:-0}"
}

# Arguments: the folder of the totals, and a suite. Its output is printed in one piece.
run_one() {
    output=$(mktemp -p "$1")
    began=$(date +%s)
    "$2" >"$output" 2>&1 </dev/null
    status=$?
    seconds=$(($(date +%s) - began))
    exec 9>>"$1/totals"
    flock 9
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
    printf '%-6s %s (%d of %d, %d s)\n' "$verdict" "$2" "$good" $((good + bad + left)) "$seconds"
    echo "$good $bad $left" >&9
}

if [ "${1:-}" = --one ]; then
    run_one "$2" "$3"
    exit
fi

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
trap 'exit 130' INT TERM
touch "$folder/totals" "$folder/together" "$folder/alone"
for suite; do
    case " ${ALONE:-} " in
    *" $suite "*) echo "$suite" >>"$folder/alone" ;;
    *) echo "$suite" >>"$folder/together" ;;
    esac
done
place=
[ "${AT_ONCE:-1}" -gt 1 ] && place=$(dirname "$0")/in-memory.sh
${place:+sh "$place"} xargs -r -d '\n' -a "$folder/together" -n 1 -P "${AT_ONCE:-1}" \
    sh "$0" --one "$folder"
xargs -r -d '\n' -a "$folder/alone" -n 1 sh "$0" --one "$folder"

# A suite that left no line was cut short, and counts as a failure.
awk -v suites=$# '{ passed += $1; failed += $2; skipped += $3 }
    END {
        failed += suites - NR
        printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
        exit failed > 0 || passed + skipped == 0
    }' "$folder/totals"
