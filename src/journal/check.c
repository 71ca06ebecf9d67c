#include "journal/check.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/quote.h"
#include "base/units.h"
#include "journal/remains.h"
#include "journal/survivor.h"
#include "plan/needs.h"

enum { MOST_LISTED = 10 };

struct loss {
    struct journal_record write; /* its time becomes that of its flush, if it needed one */
    uint64_t number;
    enum fate fate;
    bool awaits_flush;
};

/* Of one of the journal's targets. */
struct finding {
    struct survivor *survivor; /* NULL if none was named for it */
    enum likeness likeness;
    struct remains remains;
    uint64_t durable;
    uint64_t fates[FATE_COUNT];
    struct loss listed[MOST_LISTED];
    size_t listed_count;
    /* The earliest and the latest, by whether they needed a flush. */
    struct loss first[2], last[2];
};

struct check {
    const char *name;
    struct journal_reader reader;
    struct journal_contents contents;
    bool is_damaged;
    uint64_t good_bytes;
    struct survivor *survivors;
    bool *is_paired;
    size_t survivor_count;
    struct finding *findings; /* one for each target */
    FILE *out;
};

static uint64_t missing_in(const struct finding *finding)
{
    return finding->fates[FATE_LOST] + finding->fates[FATE_TORN];
}

/* ---- Passes over the journal ---- */

typedef void record_visitor(struct finding *finding, const struct journal_record *record,
                            uint64_t number, bool is_durable);

static bool visit_records(struct check *check, record_visitor *visit, struct error *err)
{
    struct journal_record record;
    uint64_t number;

    journal_rewind(&check->reader);
    while (journal_contents_next(&check->contents, &check->reader, &record, &number))
        if (record.kind != RECORD_END)
            visit(&check->findings[record.target], &record, number,
                  journal_is_durable(&check->contents.targets[record.target], &record, number));
    if (check->reader.errnum)
        return error_input(err, "cannot read %s: %s", check->name, strerror(check->reader.errnum));
    return number == check->contents.record_count ||
           error_input(err, "%s changed while it was read", check->name);
}

static void want_write(struct finding *finding, const struct journal_record *record,
                       uint64_t number, bool is_durable)
{
    (void)number;
    finding->durable += is_durable;
    if (is_durable && finding->survivor)
        remains_want(&finding->remains, record);
}

static void judge_write(struct finding *finding, const struct journal_record *record,
                        uint64_t number, bool is_durable)
{
    if (!finding->survivor || record->bytes == 0)
        return;
    remains_note_end(&finding->remains, record, number);
    if (!is_durable)
        return;

    struct loss loss = { *record, number, remains_judge(&finding->remains, record, number),
                         !(record->flags & WRITE_THROUGH) };

    finding->fates[loss.fate]++;
    if (loss.fate != FATE_LOST && loss.fate != FATE_TORN)
        return;
    if (finding->listed_count < MOST_LISTED)
        finding->listed[finding->listed_count++] = loss;
    if (finding->first[loss.awaits_flush].fate == FATE_KEPT)
        finding->first[loss.awaits_flush] = loss;
    finding->last[loss.awaits_flush] = loss;
}

static void date_loss(struct loss *loss, const struct journal_record *flush)
{
    if (!loss->awaits_flush || loss->number >= flush->after)
        return;
    loss->awaits_flush = false;
    loss->write.at_ns = flush->at_ns;
}

static void date_losses(struct finding *finding, const struct journal_record *record,
                        uint64_t number, bool is_durable)
{
    (void)number, (void)is_durable;
    if (record->kind != RECORD_FLUSH)
        return;
    for (size_t i = 0; i < finding->listed_count; i++)
        date_loss(&finding->listed[i], record);
    date_loss(&finding->first[true], record);
    date_loss(&finding->last[true], record);
}

/* ---- The targets ---- */

static void pair(struct check *check, size_t survivor, size_t target, enum likeness likeness)
{
    if (check->is_paired[survivor] || check->findings[target].survivor)
        return;
    check->is_paired[survivor] = true;
    check->findings[target].survivor = &check->survivors[survivor];
    check->findings[target].likeness = likeness;
}

/* The surest pairs first, since devices may have swapped names. Those that are left over are paired
 * in order, in case they hold writes that the samples missed. */
static void pair_targets(struct check *check)
{
    size_t count = check->contents.target_count;
    unsigned char *likenesses = memory_zeroed(check->survivor_count + 1, count + 1);

    for (size_t i = 0; i < check->survivor_count; i++) {
        for (size_t k = 0; k < count && !check->is_paired[i]; k++) {
            if (check->findings[k].survivor)
                continue;
            likenesses[i * count + k] =
                (unsigned char)survivor_likeness(&check->survivors[i], &check->contents.targets[k]);
            if (likenesses[i * count + k] == LIKENESS_DATA)
                pair(check, i, k, LIKENESS_DATA);
        }
    }
    for (int level = LIKENESS_IDENTITY; level >= LIKENESS_NONE; level--)
        for (size_t i = 0; i < check->survivor_count * count; i++)
            if (likenesses[i] == level)
                pair(check, i / count, i % count, (enum likeness)level);
    free(likenesses);
}

/* A name that is left over may be the real target, whose place a good copy has taken. */
static bool refuse_rivals(struct check *check, struct error *err)
{
    for (size_t i = 0; i < check->survivor_count; i++) {
        struct survivor *survivor = &check->survivors[i];

        for (size_t k = 0; k < check->contents.target_count && !check->is_paired[i]; k++) {
            const struct journaled_target *target = &check->contents.targets[k];

            if (survivor->fd < 0 || survivor_likeness(survivor, target) > LIKENESS_NONE)
                return error_input(
                    err,
                    "%s and %s could both be the target %s. Name only the one that was written",
                    check->findings[k].survivor->name, survivor->name, target->facts.path);
        }
    }
    return true;
}

static bool make_room(struct check *check, struct error *err)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < check->contents.target_count; i++) {
        const struct journaled_target *target = &check->contents.targets[i];
        struct finding *finding = &check->findings[i];

        if (!finding->survivor)
            continue;
        if (!remains_init(&finding->remains, target->facts.key, target->unit_bytes,
                          min_u64(target->end_offset, finding->survivor->size_bytes)))
            return error_system(err, errno, "cannot allocate the memory to check %s",
                                finding->survivor->name);
        /* Pages that no write reaches take none. */
        bytes += min_u64(finding->remains.units.bytes, multiply_capped(target->writes, 8 * KIB));
    }
    return plan_check_memory(bytes, "--check-journal, which keeps 8 bytes for each block", err);
}

static bool read_target(struct finding *finding, const struct journaled_target *target,
                        const char *journal_name, struct error *err)
{
    struct survivor *survivor = finding->survivor;
    struct remains *remains = &finding->remains;

    for (uint64_t at = 0; at < remains->unit_count * remains->unit_bytes; at += MIB) {
        struct byte_range range = remains_wanted(remains, (struct byte_range){ at, at + MIB });

        if (range.start == range.end)
            continue;

        const char *data = survivor_read(survivor, range, err);

        if (!data)
            return false;
        remains_take(remains, data, range);
    }
    if (finding->likeness != LIKENESS_NONE || remains->has_own_data)
        return true;
    return error_input(err,
                       "%s is not the target of %s: it %s. The journal is of the %s %s, of %s. "
                       "Devices may change names over a restart, and a volume may not be mounted",
                       survivor->name, journal_name,
                       survivor->fd < 0
                           ? "does not exist, and the target had another name or volume"
                           : "holds none of its writes, and is another file or device, or on one",
                       target->facts.is_device ? "device" : "file", target->facts.path,
                       units_size(target->facts.size_bytes).text);
}

static bool examine(struct check *check, char *const *paths, size_t path_count, struct error *err)
{
    bool needs_dates = false;

    journal_contents_read(&check->contents, &check->reader);
    check->good_bytes = check->reader.good_bytes;
    check->is_damaged = journal_is_damaged(&check->reader);
    check->findings = memory_zeroed(check->contents.target_count + 1, sizeof *check->findings);
    check->survivors = memory_zeroed(path_count + 1, sizeof *check->survivors);
    check->is_paired = memory_zeroed(path_count + 1, sizeof *check->is_paired);
    for (size_t i = 0; i < path_count; i++)
        if (!survivor_open(&check->survivors[check->survivor_count++], paths[i], err))
            return false;
    pair_targets(check);
    if (!refuse_rivals(check, err) || !make_room(check, err) ||
        !visit_records(check, want_write, err))
        return false;
    for (size_t i = 0; i < check->contents.target_count; i++)
        if (check->findings[i].survivor && check->findings[i].durable > 0 &&
            !read_target(&check->findings[i], &check->contents.targets[i], check->name, err))
            return false;
    if (!visit_records(check, judge_write, err))
        return false;
    for (size_t i = 0; i < check->contents.target_count; i++)
        needs_dates |= check->findings[i].first[true].awaits_flush;
    return !needs_dates || visit_records(check, date_losses, err);
}

/* ---- The findings in words ---- */

PRINTF_LIKE(2) static void say(const struct check *check, const char *format, ...)
{
    va_list args;

    va_start(args, format);

    char *text = text_vformat(format, args);
    char *shown = quote_for_terminal(text);

    va_end(args);
    fprintf(check->out, "%s\n", shown);
    free(shown);
    free(text);
}

static struct units_text age_of(const struct check *check, uint64_t at_ns)
{
    return units_time((double)(check->contents.last_ns - at_ns));
}

static void tell_of_losses(const struct check *check, const struct finding *finding)
{
    uint64_t first_ns = TIME_NEVER, last_ns = 0;

    for (size_t i = 0; i < COUNT_OF(finding->first); i++) {
        if (finding->first[i].fate == FATE_KEPT)
            continue;
        first_ns = min_u64(first_ns, finding->first[i].write.at_ns);
        last_ns = max_u64(last_ns, finding->last[i].write.at_ns);
    }
    say(check, "  They were acknowledged between %s and %s before the cut.%s",
        age_of(check, last_ns).text, age_of(check, first_ns).text,
        missing_in(finding) > MOST_LISTED ? " The earliest:" : "");
    for (const struct loss *loss = finding->listed; loss < finding->listed + finding->listed_count;
         loss++)
        say(check, "    %s: %s at offset %" PRIu64 ", %s %s before the cut",
            loss->fate == FATE_LOST ? "lost" : "torn", units_size(loss->write.bytes).text,
            loss->write.offset, loss->write.flags & WRITE_THROUGH ? "written through" : "flushed",
            age_of(check, loss->write.at_ns).text);
}

static void tell_of_circumstances(const struct check *check, const struct finding *finding,
                                  const struct journaled_target *target)
{
    const struct survivor *survivor = finding->survivor;

    if (survivor->fd < 0)
        say(check, "  The file is gone.");
    else if (survivor->size_bytes < target->end_offset)
        say(check, "  It ends at offset %" PRIu64 ", but was written up to offset %" PRIu64 ".",
            survivor->size_bytes, target->end_offset);
    if (survivor->fd >= 0 && !finding->remains.has_own_data)
        say(check, "  None of the writes is there. %s",
            finding->likeness == LIKENESS_IDENTITY
                ? "It is the very file or device that was written."
                : "Nothing proves that it is the file or device that was written, so make sure.");
    if (finding->remains.has_other_data)
        say(check, "  It holds stamps of another batch. If that ran after the cut, it has "
                   "overwritten the evidence.");
}

static void tell_of_target(const struct check *check, const struct finding *finding,
                           const struct journaled_target *target)
{
    const char *name = finding->survivor ? finding->survivor->name : target->facts.path;
    struct units_text durable = units_count(finding->durable);

    if (finding->durable == 0) {
        say(check, "%s: no durable write", name);
        return;
    }
    if (!finding->survivor) {
        say(check, "%s: %s durable writes, not checked. Name this target too", name, durable.text);
        return;
    }
    say(check, "%s: %s durable writes, %s lost, %s torn", name, durable.text,
        units_count(finding->fates[FATE_LOST]).text, units_count(finding->fates[FATE_TORN]).text);
    if (finding->fates[FATE_UNCLEAR] > 0)
        say(check,
            "  %s more have a damaged sector. Threads that copy into one mapping can cause that; "
            "test again without -Sm.",
            units_count(finding->fates[FATE_UNCLEAR]).text);
    if (missing_in(finding) == 0)
        return;
    tell_of_losses(check, finding);
    tell_of_circumstances(check, finding, target);
}

static void tell_of_journal(const struct check *check)
{
    const struct journal_reader *reader = &check->reader;
    time_t cut = (time_t)(add_capped(reader->head.started_ns, check->contents.last_ns) / NS_PER_S);
    char date[64] = "";
    struct tm parts;

    if (localtime_r(&cut, &parts))
        strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S %z", &parts);
    if (check->contents.writes > 0)
        say(check, "The journal's last request, which stands for the cut, ended at %s, after %s.",
            date, units_time((double)check->contents.last_ns).text);
    if (check->contents.has_end)
        say(check, "The batch came to its end without an error, so no cut interrupted it.");
    if (check->is_damaged)
        say(check,
            "The journal is damaged near byte %" PRIu64 " of %" PRIu64
            ". The writes that it recorded from there on were not checked.",
            check->good_bytes, reader->end);
    else if (check->good_bytes < reader->end)
        say(check, "The journal ends in %s that are no whole record, as a cut may leave it.",
            units_size(reader->end - check->good_bytes).text);
    if (reader->worst_lag_ms > JOURNAL_PROMISE_MS)
        say(check, "The journal was at times %s behind, so it may lack the writes of that long.",
            units_time((double)reader->worst_lag_ms * 1e6).text);
}

static enum exit_status conclude(const struct check *check)
{
    uint64_t durable = 0, kept = 0, missing = 0;

    for (size_t i = 0; i < check->contents.target_count; i++) {
        const struct finding *finding = &check->findings[i];

        tell_of_target(check, finding, &check->contents.targets[i]);
        durable += finding->durable;
        kept += finding->fates[FATE_KEPT];
        missing += missing_in(finding);
    }
    for (size_t i = 0; i < check->survivor_count; i++)
        if (!check->is_paired[i])
            say(check, "%s: not in the journal, and not checked", check->survivors[i].name);
    tell_of_journal(check);
    if (missing > 0) {
        say(check, "FAILED: %s of %s durable writes did not survive.", units_count(missing).text,
            units_count(durable).text);
        return STATUS_FAILED;
    }
    if (durable > 0 && kept == durable && !check->is_damaged) {
        say(check, "PASSED: every durable write, or a later one, is there.");
        return STATUS_OK;
    }
    say(check, "INCONCLUSIVE: %s.",
        durable > 0 || check->is_damaged
            ? "no loss was found, but not every write could be checked"
            : "the journal has no write that the storage had called durable");
    return STATUS_INCONCLUSIVE;
}

static enum exit_status complain(const struct error *err)
{
    notice_error("%s", err->text);
    return err->status;
}

enum exit_status journal_check(FILE *journal, const char *name, char *const *paths,
                               size_t path_count, FILE *out)
{
    struct check *check = memory_zeroed(1, sizeof *check);
    struct error err;

    check->name = name;
    check->out = out;

    enum exit_status status = journal_reader_open(&check->reader, journal, name, &err) &&
                                      examine(check, paths, path_count, &err)
                                  ? conclude(check)
                                  : complain(&err);

    for (size_t i = 0; i < check->contents.target_count; i++)
        remains_free(&check->findings[i].remains);
    for (size_t i = 0; i < check->survivor_count; i++)
        survivor_close(&check->survivors[i]);
    journal_contents_free(&check->contents);
    free(check->findings);
    free(check->survivors);
    free(check->is_paired);
    free(check);
    return status;
}

enum exit_status journal_check_file(const char *name, char *const *paths, size_t path_count,
                                    FILE *out)
{
    struct stat file;
    struct error err;

    /* Opening a FIFO would wait for its other end. */
    if (stat(name, &file) == 0 && !S_ISREG(file.st_mode)) {
        error_note(&err, STATUS_BAD_INPUT,
                   "%s is not a journal, which is a regular file. The order is --check-journal "
                   "FILE TARGET",
                   name);
        return complain(&err);
    }

    FILE *journal = fopen(name, "rbe");

    if (!journal) {
        error_note(&err, STATUS_BAD_INPUT, "cannot read %s: %s", name, strerror(errno));
        return complain(&err);
    }

    enum exit_status status = journal_check(journal, name, paths, path_count, out);

    fclose(journal);
    return status;
}
