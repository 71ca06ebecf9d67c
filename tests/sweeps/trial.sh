#!/bin/sh
# Looks for the knee and the capacity of a model disk whose answers are known, several times over.
# Usage: trial.sh BUILD-FOLDER [TRIES]
set -eu

build=$(cd "$1" && pwd)
tries=${2:-10}
channels=8
# Long, so that the time a busy machine takes to wake a thread stays under a tenth of it.
service_us=40000
truth=$((channels * 1000000 / service_us))

folder=$(mktemp -d)
mkdir "$folder/m"
"$build/tests/model-disk" --channels "$channels" --service-us "$service_us" "$folder/m" >/dev/null &
server=$!
trap 'kill "$server"; wait "$server" || true; rm -f "$folder/m.log"; rmdir "$folder/m" "$folder"' EXIT
while [ ! -e "$folder/m/disk" ]; do
    kill -0 "$server"
    sleep 0.1
done

marked() {
    "$build/diskspd" -Su -b4K -r -Rxml --quiet "$@" "$folder/m/disk" |
        xmllint --xpath 'string(//Point[@Mark]/Setting/@Value)' -
}

misses=0
for try in $(seq "$tries"); do
    knee=$(marked -W0 -d1.02 --vary RequestCount=4,8,16,32 --repeat 3)
    rate=$(marked -W0 -d2 -o12 --vary Rate=50..800 --require 'p99<400ms')
    if [ "$knee" = "$channels" ] && [ "${rate:-0}" -ge $((truth * 95 / 100)) ] &&
        [ "$rate" -le $((truth * 105 / 100)) ]; then
        verdict=ok
    else
        verdict=MISS
        misses=$((misses + 1))
    fi
    echo "try $try: knee ${knee:-none} of $channels, capacity ${rate:-none} of $truth: $verdict"
done
[ "$misses" -eq 0 ]
