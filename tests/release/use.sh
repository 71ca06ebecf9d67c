#!/bin/sh
# Does each kind of job once, briefly, with the installed programs and files. The suites test what
# the jobs find; this shows that nothing which they need stayed behind in the checkout.
# Argument: the installation's share folder. It runs in an empty folder.
set -eu
share=$1
data=$share/diskspd

# A second of light load, since the machine may be busy.
briefly() {
    "$@" -W0 -d1 --set FileSize=8M --set Rate=500 </dev/null
}

# A run, and its reports
briefly diskspd -X quick t.dat -Rxml --label first --live jsonl:live.jsonl --every 0.2 >r.xml
grep -q '"iops"' live.jsonl
xmllint --noout --schema "$data/schema/results.xsd" r.xml
xsltproc "$data/xslt/text.xsl" r.xml >r.txt
[ "$(grep -c '^total: *[1-9]' r.txt)" -eq 3 ]
xsltproc "$data/xslt/html.xsl" r.xml | grep -q '<svg'
for sheet in "$data"/xslt/*.xsl; do
    diskspd --report r.xml -R"$(basename "$sheet" .xsl)" >built-in.out
    diskspd --report r.xml -R"$sheet" >installed.out
    [ -s built-in.out ]
    cmp built-in.out installed.out
done

# Profiles
diskspd --list-profiles | grep -q '^quick  *[A-Z]'
diskspd --check "$data"/profiles/*.xml
xmllint --noout --schema "$data/schema/profile.xsd" "$data/profiles/quick.xml"
diskspd -X quick -d7 -Rpxml --brief >longer.xml
diskspd --diff "$data/profiles/quick.xml" longer.xml | grep -q 'Duration: .*, now 7'

# The survey and file scenarios, which leave nothing behind
mkdir volume
diskspd -X survey volume -W0 -d0.1 --set FileSize=8M -Rxml >survey.xml
grep -q '<Survey' survey.xml
diskspd -X mail-server volume -W0 -d1 -Rsummary | grep -q '^cycle  *[1-9]'
rmdir volume

# Power, for long enough that a late reading does no harm, and a report on many results
diskspd -X quick t.dat -W0 -d4 --set FileSize=8M --set Rate=100 --out later.xml -Rsummary \
    --power-meter 'while echo 42; do sleep 0.1; done' >power.txt
grep -q '42\(\.0\)\? W' power.txt
diskspd --report r.xml later.xml -Rsummary | grep -q '2 results'

# A journal, which must be on other storage
journal=$(mktemp -d /dev/shm/diskspd-release.XXXXXX)
trap 'rm -rf "$journal"' EXIT
briefly diskspd -X power-cut cut.dat --journal "$journal/cut" >/dev/null
diskspd --check-journal "$journal/cut" cut.dat

# fio's jobs
diskspd-fio --name=job --size=1m | grep -q 'read: IOPS=[1-9]'
printf '[job]\nsize=1m\n' >job.fio
diskspd-fio job.fio --output-format=json | grep -q '"io_bytes" : 1048576'
diskspd -X job.fio -Rtext | grep -q '^total: *1048576 '

# Recording, fitting and replaying
diskspd-record --out app.trace --under . -- dd if=/dev/zero of=app.dat count=99 conv=fsync
diskspd --fit app.trace >app.xml
diskspd --check app.xml
mkdir replayed
diskspd replayed --set Replay=app.trace -W0 -Rxml | grep -q '<WriteBytes>50688<'

# Two ranks, which talk only through memory and the loopback interface
briefly mpirun.openmpi -n 2 --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader \
    --mca oob_tcp_if_include lo diskspd-mpi -X quick 'rank{rank}.dat' --out ranks.xml >/dev/null
grep -q 'rank1\.dat' ranks.xml

# Completion
# shellcheck disable=SC2016 # for the inner shell
offered=$(bash -c '. "$0"
    offer() { "$1" x "$2" "$3"; printf "%s " "${COMPREPLY[@]}"; }
    offer _diskspd --overw x; offer _diskspd -Rht x; offer _diskspd quic -X
    offer _diskspd_fio --numj x; offer _diskspd_record --un x
' "$share/bash-completion/completions/diskspd")
[ "$offered" = '--overwrite -Rhtml quick --numjobs --under ' ]
