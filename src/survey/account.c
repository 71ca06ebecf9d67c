#include "survey/account.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "experiment/phrase.h"

/* Published limits; docs/survey.md names the sources. */
#define ETCD_P99_MS 10.0
#define SQL_SERVER_MEAN_MS 10.0

/* Our own borders between kinds of storage, by the median read. */
#define MEMORY_MS 0.015
#define LOCAL_FLASH_MS 0.25
#define NETWORK_FLASH_MS 2.5

/* A shorter stall may be this machine's. etcd elects a new leader after a second of silence. */
#define NOTABLE_STALL_SECONDS 0.5
#define HARMFUL_STALL_SECONDS 1.0

#define TERABYTE_IN_MIB (1e12 / (double)MIB)

enum fit { FIT_UNKNOWN, FIT_YES, FIT_NO };

struct teller {
    const struct survey *survey;
    struct account *account;
    const struct figure *figures;
    double stall_seconds; /* the longest */
    enum fit etcd, sql_reads, sql_commits;
};

const char *topic_name(enum topic topic)
{
    static const char *const names[TOPIC_COUNT] = { "kind", "limit", "suits", "unseen", "doubt" };

    return names[topic];
}

static struct units_text number(double value, int digits, const char *unit)
{
    struct units_text out;

    snprintf(out.text, sizeof out.text, "%.27s%s", phrase_rounded(value, digits).text, unit);
    return out;
}

static struct units_text milliseconds(double value)
{
    return number(value, 2, " ms");
}

/* Never looks like the limit that it missed. */
static struct units_text milliseconds_over(double value, double limit)
{
    return milliseconds(fmax(value, 1.1 * limit));
}

static const char *unit_of(enum figure_id id)
{
    return id <= FIGURE_COMMIT_LATENCY ? " ms"
           : figure_is_bandwidth(id)   ? " MiB/s"
           : figure_is_peak(id)        ? " IOPS"
                                       : "";
}

struct units_text account_figure(enum figure_id id, const struct figure *figure)
{
    if (id == FIGURE_DEPTH)
        return number(figure->value, 6, figure->rising ? " or more" : "");
    return number(figure->value, figure->capped ? 3 : 2, unit_of(id));
}

PRINTF_LIKE(4)
static void say(const struct teller *teller, enum topic topic, const char *id, const char *format,
                ...)
{
    struct account *account = teller->account;
    va_list args;

    va_start(args, format);
    *ARRAY_APPEND(account->statements, account->statement_count) =
        (struct statement){ topic, text_copy(id), text_vformat(format, args) };
    va_end(args);
}

static const struct statement *said(const struct teller *teller, const char *id)
{
    for (size_t i = 0; i < teller->account->statement_count; i++)
        if (strcmp(teller->account->statements[i].id, id) == 0)
            return &teller->account->statements[i];
    return NULL;
}

static bool is_usable(const struct teller *teller, enum figure_id id)
{
    return teller->figures[id].measured && !teller->figures[id].invalid;
}

/* In any run of block I/O. */
static bool was_raised(const struct teller *teller, const char *id)
{
    const struct survey *survey = teller->survey;

    for (size_t i = 0; i < survey->reading_count; i++)
        if (!figure_is_of_files(survey->readings[i].part.figure) &&
            checks_raised(&survey->readings[i].raised, id))
            return true;
    return false;
}

static void tell_kind(const struct teller *teller)
{
    double read_ms = teller->figures[FIGURE_READ_LATENCY].value;

    if (!is_usable(teller, FIGURE_READ_LATENCY))
        return;
    if (read_ms < MEMORY_MS || was_raised(teller, "cache") || was_raised(teller, "host-cache"))
        say(teller, TOPIC_KIND, "cached", "It answers like a cache in memory.");
    else if (read_ms < LOCAL_FLASH_MS)
        say(teller, TOPIC_KIND, "local-flash", "It answers like an SSD in this machine.");
    else if (read_ms < NETWORK_FLASH_MS)
        say(teller, TOPIC_KIND, "network-flash",
            "It answers like a cloud volume or a networked SSD.");
    else
        say(teller, TOPIC_KIND, "disk",
            "It answers like a hard disk, or a distant or busy server.");
}

static const char *direction_of(enum figure_id id)
{
    return figure_is_of_writes(id) ? "writing" : "reading";
}

/* `read` is followed by the same figure for writes. */
static void tell_cap(const struct teller *teller, enum figure_id read, const char *id)
{
    const struct figure *reads = &teller->figures[read], *writes = reads + 1;
    bool caps_reads = reads->capped && !reads->invalid;
    bool caps_writes = writes->capped && !writes->invalid;
    enum figure_id first = caps_reads ? read : read + 1;
    struct units_text rate = account_figure(first, &teller->figures[first]);

    if (caps_reads && caps_writes && fabs(writes->value / reads->value - 1) <= 0.04)
        say(teller, TOPIC_LIMIT, id, "A flat cap of %s.", rate.text);
    else if (caps_reads && caps_writes)
        say(teller, TOPIC_LIMIT, id, "A flat cap of %s reading, and %s writing.", rate.text,
            account_figure(read + 1, writes).text);
    else if (caps_reads || caps_writes)
        say(teller, TOPIC_LIMIT, id, "A flat cap of %s %s.", rate.text, direction_of(first));
}

/* Reads and writes mostly share an allowance, so one sentence serves both. */
static void tell_fall(const struct teller *teller, enum figure_id read, const char *burst_id)
{
    for (enum figure_id id = read; id <= read + 1; id++) {
        const struct figure *figure = &teller->figures[id];
        struct units_text first = number(figure->first, 2, unit_of(id)), when = { "" };

        if (figure->first == 0 || figure->invalid || (figure->capped && said(teller, burst_id)))
            continue;
        if (figure->fall_seconds > 0)
            snprintf(when.text, sizeof when.text, " after %.20s",
                     number(figure->fall_seconds, 2, " s").text);
        if (figure->capped)
            say(teller, TOPIC_LIMIT, burst_id, "A burst of %s ran out%s.", first.text, when.text);
        else
            say(teller, TOPIC_LIMIT, "fall", "It began %s at %s, and slowed down%s.",
                direction_of(id), first.text, when.text);
    }
}

static void tell_limits(const struct teller *teller)
{
    size_t earlier = teller->account->statement_count;
    bool small = false, large = false, any = false;

    if (teller->stall_seconds >= NOTABLE_STALL_SECONDS)
        say(teller, TOPIC_LIMIT, "stall", "It stood still for %s.",
            number(teller->stall_seconds, 2, " s").text);
    tell_cap(teller, FIGURE_READ_IOPS, "iops-cap");
    tell_fall(teller, FIGURE_READ_IOPS, "iops-burst");
    tell_cap(teller, FIGURE_READ_MIBPS, "bandwidth-cap");
    tell_fall(teller, FIGURE_READ_MIBPS, "bandwidth-burst");
    for (enum figure_id id = FIGURE_READ_IOPS; id <= FIGURE_WRITE_MIBPS; id++) {
        any |= is_usable(teller, id);
        *(figure_is_bandwidth(id) ? &large : &small) |=
            is_usable(teller, id) && teller->figures[id].cpu_bound;
    }
    if (small || large)
        say(teller, TOPIC_LIMIT, "cpu",
            "This machine's CPUs, for %s requests; the storage may do more.",
            small && large ? "small and large"
            : small        ? "small"
                           : "large");
    else if (is_usable(teller, FIGURE_DEPTH) && teller->figures[FIGURE_DEPTH].rising)
        say(teller, TOPIC_LIMIT, "queue",
            "The test's own queue; with a deeper one it may do more.");
    if (any && teller->account->statement_count == earlier)
        say(teller, TOPIC_LIMIT, "storage", "No fixed ceiling showed, only its own speed.");
}

/* A latency that was measured during a burst does not hold after it. */
static double lasting_ms(const struct teller *teller, double measured_ms, enum figure_id iops)
{
    return is_usable(teller, iops) ? fmax(measured_ms, 1e3 / teller->figures[iops].value)
                                   : measured_ms;
}

static void tell_of_databases(struct teller *teller)
{
    const struct reading *read = survey_reading(teller->survey, FIGURE_READ_LATENCY);
    const struct reading *commit = survey_reading(teller->survey, FIGURE_COMMIT_LATENCY);
    double slowest_ms = 0;

    if (was_raised(teller, "durability") || teller->stall_seconds >= HARMFUL_STALL_SECONDS)
        return;
    if (is_usable(teller, FIGURE_COMMIT_LATENCY)) {
        double p99_ms = lasting_ms(teller, commit->p99_ms, FIGURE_WRITE_IOPS);

        slowest_ms = lasting_ms(teller, commit->mean_ms, FIGURE_WRITE_IOPS);
        teller->etcd = p99_ms <= ETCD_P99_MS ? FIT_YES : FIT_NO;
        teller->sql_commits = slowest_ms <= SQL_SERVER_MEAN_MS ? FIT_YES : FIT_NO;
        if (teller->etcd == FIT_YES)
            say(teller, TOPIC_SUITS, "etcd",
                "etcd, which wants 99%% of writes saved in %s (here %s).",
                milliseconds(ETCD_P99_MS).text, milliseconds(p99_ms).text);
        else
            say(teller, TOPIC_SUITS, "not-etcd",
                "Not etcd, which wants 99%% of writes saved in %s (here %s).",
                milliseconds(ETCD_P99_MS).text, milliseconds_over(p99_ms, ETCD_P99_MS).text);
    }
    if (is_usable(teller, FIGURE_READ_LATENCY)) {
        double read_ms = lasting_ms(teller, read->mean_ms, FIGURE_READ_IOPS);

        teller->sql_reads = read_ms <= SQL_SERVER_MEAN_MS ? FIT_YES : FIT_NO;
        slowest_ms = fmax(slowest_ms, read_ms);
    }
    if (teller->sql_reads == FIT_NO || teller->sql_commits == FIT_NO)
        say(teller, TOPIC_SUITS, "not-sql-server",
            "Not SQL Server, which wants a mean wait under %s (here %s).",
            milliseconds(SQL_SERVER_MEAN_MS).text,
            milliseconds_over(slowest_ms, SQL_SERVER_MEAN_MS).text);
    else if (teller->sql_reads == FIT_YES && teller->sql_commits == FIT_YES)
        say(teller, TOPIC_SUITS, "sql-server",
            "SQL Server, which wants a mean wait under %s (here %s).",
            milliseconds(SQL_SERVER_MEAN_MS).text, milliseconds(slowest_ms).text);
}

static void tell_of_backups(const struct teller *teller)
{
    enum figure_id id =
        is_usable(teller, FIGURE_WRITE_MIBPS) ? FIGURE_WRITE_MIBPS : FIGURE_READ_MIBPS;

    if (!is_usable(teller, id) || teller->figures[id].value <= 0)
        return;

    double minutes = TERABYTE_IN_MIB / teller->figures[id].value / 60;

    say(teller, TOPIC_SUITS, "backup", "Backups: %s 1 TB takes %s.", direction_of(id),
        (minutes < 100 ? number(minutes, 2, " minutes") : number(minutes / 60, 2, " hours")).text);
}

static bool has_any(const struct teller *teller, enum figure_id from, enum figure_id to)
{
    for (enum figure_id id = from; id <= to; id++)
        if (teller->figures[id].measured)
            return true;
    return false;
}

static bool was_only_read(const struct teller *teller)
{
    const struct figure *figures = teller->figures;

    return has_any(teller, FIGURE_READ_LATENCY, FIGURE_DEPTH) &&
           !figures[FIGURE_COMMIT_LATENCY].measured && !figures[FIGURE_WRITE_IOPS].measured &&
           !figures[FIGURE_WRITE_MIBPS].measured;
}

static void tell_unseen(const struct teller *teller, bool finished)
{
    const struct survey *survey = teller->survey;
    bool has_files = has_any(teller, FIGURE_CREATES, FIGURE_DELETES);
    double longest_s = 0;

    for (size_t i = 0; i < survey->reading_count; i++)
        if (figure_is_peak(survey->readings[i].part.figure))
            longest_s = fmax(longest_s, survey->readings[i].seconds);
    if (finished && was_only_read(teller) && !has_files)
        say(teller, TOPIC_UNSEEN, "only-read",
            "Writes and small files were left out: it was only read.");
    else if (finished && !has_files)
        say(teller, TOPIC_UNSEEN, "no-directory",
            "Small files were left out: they need a directory as the target.");
    for (enum figure_id id = 0; finished && id < FIGURE_COUNT; id++)
        if (teller->figures[id].only_in_burst)
            say(teller, TOPIC_UNSEEN, "only-in-burst", "The speed of %s %s after the burst.",
                direction_of(id), figure_is_bandwidth(id) ? "large files" : "small requests");
    if (longest_s > 0)
        say(teller, TOPIC_UNSEEN, "too-short",
            "Loads of up to %s on %s are too short to show storage that slows down after minutes, "
            "or when it is full.",
            number(longest_s, 2, " s").text, units_size(survey->range_bytes).text);
}

/* Some findings are limits, and told as such. Others say only what the short runs are like. */
static bool is_a_doubt(const struct teller *teller, const struct reading *reading,
                       const struct check *check)
{
    enum figure_id id = reading->part.figure;
    const struct figure *peak = &teller->figures[figure_is_peak(id) ? id : FIGURE_READ_IOPS];

    if (check->status == CHECK_INVALID)
        return true;
    if (figure_is_of_files(id) || id == FIGURE_DEPTH || reading->part.role != PART_MAIN)
        return false;
    if (strcmp(check->id, "core-bound") == 0)
        return !reading->cpu_bound && !peak->capped;
    return strcmp(check->id, "drift") != 0 ||
           (peak->first == 0 && !peak->capped && reading->stall_seconds < NOTABLE_STALL_SECONDS);
}

static void tell_doubts(const struct teller *teller, enum check_status status, bool of_caches)
{
    const struct survey *survey = teller->survey;

    for (const struct reading *reading = survey->readings;
         reading < survey->readings + survey->reading_count; reading++) {
        for (const struct check *check = reading->raised.items;
             check < reading->raised.items + reading->raised.count; check++) {
            bool is_of_cache =
                strstr(check->id, "cache") != NULL && !figure_is_of_files(reading->part.figure);

            if (check->status != status || is_of_cache != of_caches || said(teller, check->id) ||
                !(is_of_cache || is_a_doubt(teller, reading, check)))
                continue;
            say(teller, TOPIC_DOUBT, check->id, "%s", check->text);
            if (status > teller->account->trust)
                teller->account->trust = status;
        }
    }
}

static bool is_capped(const struct teller *teller)
{
    return said(teller, "iops-cap") || said(teller, "bandwidth-cap");
}

static const char *fitness(const struct teller *teller)
{
    if (teller->sql_commits == FIT_NO || (teller->sql_reads == FIT_NO && teller->etcd != FIT_YES))
        return "Too slow for databases";
    if (teller->sql_reads == FIT_NO)
        return "Too slow at reading for most databases";
    if (teller->sql_reads == FIT_YES && teller->etcd == FIT_YES)
        return "Fast enough for databases";
    if (teller->sql_reads == FIT_YES && teller->etcd == FIT_NO)
        return "Fast enough for most databases, but not for etcd";
    if (teller->sql_reads == FIT_YES)
        return "Reads are fast enough for databases; writes were not tested";
    return "Too little was measured to say what it suits";
}

static char *headline_of(const struct teller *teller, bool finished)
{
    bool is_slow = teller->sql_reads == FIT_NO || teller->sql_commits == FIT_NO;

    if (teller->survey->failure)
        return text_copy("The survey failed.");
    if (!finished)
        return text_copy("The survey was stopped before its end.");
    if (teller->account->trust == CHECK_INVALID)
        return text_copy("Do not rely on these figures: some do not describe the storage.");
    if (was_raised(teller, "cache") && was_raised(teller, "durability"))
        return text_copy("This measured memory, not a disk.");
    if (was_raised(teller, "durability"))
        return text_copy("Not safe for databases.");
    if (was_raised(teller, "cache"))
        return text_copy("The storage may be slower than these figures.");
    if (teller->stall_seconds >= HARMFUL_STALL_SECONDS)
        return text_copy("It stalls, which is too unsteady for databases.");
    if (was_raised(teller, "host-cache") && !is_slow)
        return text_format("%s, unless a cache flattered it.", fitness(teller));
    return text_format("%s%s.", fitness(teller),
                       is_capped(teller) && !is_slow && teller->etcd == FIT_YES ? ", up to a cap"
                                                                                : "");
}

static char *advice_on_doubts(const struct teller *teller)
{
    if (said(teller, "unwritten"))
        return text_copy("Survey the directory that holds the file instead.");
    if (said(teller, "cache"))
        return text_copy("Survey a directory that lies on the disk or share itself.");
    if (teller->account->trust == CHECK_INVALID)
        return text_copy("Run it again, and let it work undisturbed.");
    if (was_raised(teller, "durability"))
        return text_copy(
            "Keep only data here that you can afford to lose, or mount it differently.");
    if (teller->stall_seconds >= HARMFUL_STALL_SECONDS)
        return text_copy("Run it again; if it stalls again, have the storage checked.");
    if (said(teller, "host-cache"))
        return text_copy("Run it again on more data than the host has memory, as with: -X survey "
                         "--set data.FileSize=100G");
    return NULL;
}

static char *advice_of(const struct teller *teller, bool finished)
{
    const struct figure *figures = teller->figures;
    char *on_doubts = advice_on_doubts(teller);

    if (teller->survey->failure || !finished) {
        free(on_doubts);
        return teller->survey->failure
                   ? text_format("Find the cause of this error first: %s", teller->survey->failure)
                   : text_copy("Run it again, and let it finish; that takes about a minute.");
    }
    if (on_doubts)
        return on_doubts;
    if (teller->sql_reads == FIT_NO || teller->sql_commits == FIT_NO)
        return text_copy("Use it for files and backups, and put databases on faster storage.");
    if (teller->etcd == FIT_NO)
        return text_copy("Keep etcd, and so Kubernetes' control plane, on other storage.");
    for (enum figure_id id = FIGURE_READ_IOPS; id <= FIGURE_WRITE_MIBPS; id++)
        if (figures[id].first > 0)
            return text_format("Plan on %s%s: the speed of the first seconds does not last.",
                               account_figure(id, &figures[id]).text,
                               figure_is_of_writes(id) ? " for writes" : "");
    if (was_only_read(teller))
        return text_copy("To learn about writing too, survey a directory on this storage.");
    if (is_capped(teller))
        return text_copy(
            "More load will only wait longer: for more, raise the cap or add storage.");
    if (said(teller, "cpu"))
        return text_copy("To see all that it can do, measure it from a machine with more CPUs.");
    if (figures[FIGURE_DEPTH].measured)
        return text_format("For full speed, let programs send %s request%s at a time.",
                           account_figure(FIGURE_DEPTH, &figures[FIGURE_DEPTH]).text,
                           figures[FIGURE_DEPTH].value == 1 ? "" : "s");
    return text_copy("Run the whole survey for a full answer.");
}

struct account account_of(const struct survey *survey, bool finished)
{
    struct account account = { .trust = CHECK_OK };
    struct teller teller = { survey, &account, .figures = account.figures };

    for (enum figure_id id = 0; id < FIGURE_COUNT; id++)
        account.figures[id] = survey_figure(survey, id);
    for (size_t i = 0; i < survey->reading_count; i++)
        teller.stall_seconds = fmax(teller.stall_seconds, survey->readings[i].stall_seconds);
    /* A later run might have shown that a rate does not last. */
    if (finished) {
        tell_kind(&teller);
        tell_limits(&teller);
    }
    if (finished && !was_raised(&teller, "cache")) {
        tell_of_databases(&teller);
        tell_of_backups(&teller);
    }
    tell_unseen(&teller, finished);
    for (enum check_status status = CHECK_INVALID; status >= CHECK_SUSPECT; status--) {
        tell_doubts(&teller, status, true);
        tell_doubts(&teller, status, false);
    }
    for (enum figure_id id = 0; id < FIGURE_COUNT; id++) {
        if (account.figures[id].uneven && !said(&teller, "stall") && !said(&teller, "drift")) {
            say(&teller, TOPIC_DOUBT, "drift", "Part of the time it ran below its cap.");
            account.trust = account.trust == CHECK_OK ? CHECK_SUSPECT : account.trust;
        }
    }
    if (account.trust == CHECK_OK && survey->cache_unchecked) {
        say(&teller, TOPIC_DOUBT, "cache-unchecked",
            "Whether a cache answered cannot be checked here.");
        account.trust = CHECK_NOT_CHECKED;
    }
    account.headline = headline_of(&teller, finished);
    account.advice = advice_of(&teller, finished);
    return account;
}

void account_free(struct account *account)
{
    for (size_t i = 0; i < account->statement_count; i++) {
        free(account->statements[i].id);
        free(account->statements[i].text);
    }
    free(account->statements);
    free(account->headline);
    free(account->advice);
}
