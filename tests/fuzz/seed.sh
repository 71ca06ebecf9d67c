#!/bin/sh
# Usage: seed.sh DISKSPD FOLDER
# Starts the fuzzers' corpora and dictionary from what the product ships and prints.
set -eu
diskspd=$1
folder=$2
corpus=$folder/corpus
mkdir -p "$corpus/command_line" "$corpus/job" "$corpus/journal" "$corpus/profile" \
    "$corpus/result" "$folder/found"

{
    sed -n 's/.* \(name\|value\)="\([A-Za-z0-9_.-]\{1,\}\)".*/"\2"/p' schema/*.xsd
    "$diskspd" --help | grep -oE -e '-{1,2}[A-Za-z][A-Za-z_-]*' | sed 's/.*/"\\x0a&"/'
    sed -n 's/^OPTION([A-Z_]*, *"\([a-z_]*\)".*/"\\x0a\1="/p' src/fio/options.def
    printf '"%s"\n' 4294967295 4294967296 18446744073709551615 1e308 NaN 0.000000001 '<![CDATA[' \
        '{n}' '*1' '..' '/./' b.xml '\x0c'
} | sort -u >"$folder/words"

count=0
seed() {
    count=$((count + 1))
    printf '%s\n' "$@" t.dat >"$corpus/command_line/seed-$count"
    "$diskspd" -Rpxml "$@" t.dat >"$corpus/profile/seed-$count"
}
seed -b8K -c1.5G -d0.25 -o 8 -t2 -r -rdpct60/15:0/25 -w30 -Sh -L -D500 -Z1M,source -a0,1 -eDISK_IO
seed -B1M:300b -si4K -F2 -g250i -Sm -Nv -fs -I2 -z7 -P -vs -ysgo
seed -rs30 -rdabs70/1M:0/2M -i4 -j10 -ub50 -oc4 -acsE -Su
seed -r --vary ThreadsPerFile:RequestCount=1:8,2:4 --repeat 3 --require 'p99<2ms' --out r.xml
seed -r --set Rate=100 --set Rate.Arrival=poisson --vary Rate=100..9000 --require 'iops>50'
seed -X profiles/quick.xml --set BlockSize=8K --set WriteBufferContent.Pattern=unique
seed --set Name=guest --set Count=3 --vary guest.Count=1,2 --require '*.p99<2ms'
printf '%s\n' -Xp --variant a --skip guest2,span2.disk1 --vary Variant=a,b t.dat u.dat \
    >"$corpus/command_line/variants"
printf '%s\n' -Xp --set box.Count=9 --set own.From=/data \
    --vary save.Weight:box.Size=1:4K,2:1K..8K --require 'mail.save.p99<1' t.dat u.dat \
    >"$corpus/command_line/scenarios"
# The guide's profiles, and one with its base after a form feed.
for name in database guests mail with-backup; do
    sed -n "/^<!-- $name.xml/,/^<.Profile>/p" docs/git.md >"$corpus/profile/$name"
done
{
    sed s/database.xml/b.xml/ "$corpus/profile/with-backup"
    printf '\f'
    cat "$corpus/profile/database"
} >"$corpus/profile/extends"
cp tests/fuzz/scenarios.xml profiles/*.xml "$corpus/profile"
iconv -t UTF-16 profiles/quick.xml >"$corpus/profile/utf-16"

job() {
    count=$((count + 1))
    printf '%s\n' '[global]' size=64m "$@" >"$corpus/job/seed-$count"
    printf '%s\n' '[file]' "$(printf '\f')size=50%" filename=f:g name=a "$@" readonly section=file \
        >"$corpus/job/command-$count"
}
job '[a]' rw=randrw:2 bssplit=4k/50:64k/,8k/100 percentage_random=100,0 io_size=1g numjobs=3
# shellcheck disable=SC2016 # the job's variable
job '[a]' 'offset=(1+2)*$pagesize' offset_increment=10% rw=write fsync=4 '[b]' stonewall loops=2
job '[a]' ioengine=io_uring iodepth=8 iodepth_batch=4 hipri cpus_allowed=0-1,3 nrfiles=3 \
    file_service_type=random:2 filesize=1m-4m directory=a:b 'filename_format=x\:y'
job '[a]' rw=randwrite random_distribution=zoned:60/10:40/90 buffer_pattern=0xdead'"x"' verify=md5 \
    buffer_compress_percentage=50 bsrange=4k-32k '[b]' new_group random_distribution=zipf:1.2
job '[a]' rw=rw rate=1m,2m rate_process=poisson runtime=5 time_based ramp_time=1 startdelay=2 \
    '[b]' thinktime=5 exitall write_lat_log=x log_avg_msec=100 percentile_list=50:99.9

run() {
    "$diskspd" -W0 -d0.05 -c1M -r -Rxml --set RemoveAfter=true "$@" "$folder/seed.dat"
}
run >"$corpus/result/plain"
run -w50 -L -D20 >"$corpus/result/latency"
run --vary RequestCount=1,2 --require 'iops>1' >"$corpus/result/sweep"
# What is left without our additions has the shape of a Windows result.
sed '/<Summary/,/<\/Summary>/d; /<ResultSchema>/d' "$corpus/result/latency" >"$corpus/result/classic"
cp "$corpus/result/plain" "$corpus/profile/result"

# The start of a journal, and the records of a write, a flush and a write that is written through.
printf 'diskspd journal 1\n' >"$corpus/journal/head"
printf '\0\0\0\2\10\0\2\1\0\0\2\10\0\1\2\4\0\2' >"$corpus/journal/records"

traces=tests/fixtures/traces
for format in blkparse csv iolog msr native strace; do
    mkdir -p "$corpus/trace_$format"
done
cp "$traces/sdb.blkparse" "$corpus/trace_blkparse"
grep -v ' Q ' "$traces/sdb.blkparse" >"$corpus/trace_blkparse/issued"
printf 'title\r\n\r\nOp;Time (ms);offset;length;file\r\nR;0,5;4.096;5,12E+02;"a ""b""\nc"\r\nflush;1;;;d' \
    >"$corpus/trace_csv/spreadsheet"
printf '0.5,read,0x200,"1,024",sda\n1E-05,trim,0,512,sda\n' >"$corpus/trace_csv/rows"
gzip <"$corpus/trace_csv/spreadsheet" >"$corpus/trace_csv/gzipped"
sed 1d "$traces/fio.iolog" >"$corpus/trace_iolog/lines"
printf '128166372003071629,hm,1,Write,383496192,32768,1131\n' >"$corpus/trace_msr/rows"
cp "$traces/version-1.trace" "$corpus/trace_native"
tail -c +29 "$traces/version-1.trace" >"$corpus/trace_native/records"
split -l 12 "$traces/calls.strace" "$corpus/trace_strace/part-"
sed 's/^26269 //; s/^[0-9]\{5\} /[pid &] /; s/ \] /] /' "$traces/calls.strace" | tail -n 45 \
    >"$corpus/trace_strace/terminal"
{
    sed -n 's/^ *{ \("[a-z0-9_]*\)", \(\.apply = \)\{0,1\}apply_.*/\1("/p' src/trace/calls.c
    grep -oE '"[A-Z]+_[A-Z_]+"' src/trace/calls.c
    printf '"%s"\n' ' <unfinished ...>' '<... ' ' resumed>' 'strace: Process 2 attached' '(deleted)' \
        9223372036854775807 '12:00:00.5' '<char 1:3>' '\x0a' '../' ' + ' ' FWS ' 'E+'
} | sort -u >"$folder/trace-words"
