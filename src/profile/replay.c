#include "profile/replay.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "profile/own_files.h"
#include "profile/script.h"
#include "target/path.h"

bool replay_overrides(enum field_id id)
{
    static const bool is_pattern[FIELD_COUNT] = {
        [F_BLOCK_SIZE] = true,
        [F_BLOCK_SIZES] = true,
        [F_PARALLEL] = true,
        [F_RANDOM] = true,
        [F_RANDOM_RATIO] = true,
        [F_READ_RANDOM_RATIO] = true,
        [F_WRITE_RANDOM_RATIO] = true,
        [F_SEPARATE_CURSORS] = true,
        [F_SHUFFLE] = true,
        [F_TARGET_SEED] = true,
        [F_DISTRIBUTION] = true,
        [F_STRIDE] = true,
        [F_INTERLOCKED] = true,
        [F_THREAD_STRIDE] = true,
        [F_WRITE_RATIO] = true,
        [F_TRIM_RATIO] = true,
        [F_FLUSH_EVERY] = true,
        [F_WHOLE_BLOCKS] = true,
    };

    return is_pattern[field_step(F_TARGET, id)];
}

/* The whole path of a trace that a file names, or NULL if that lies outside the file's directory,
 * whether or not it exists. A profile that is no file has the working directory. To be freed. */
static char *path_within(const struct node *replay)
{
    const char *source = replay->origin.source ? replay->origin.source : "";
    char *parent = strchr(source, '/') ? path_parent(source) : text_copy(".");
    char *directory = path_canonical(parent);
    char *typed = *replay->text == '/' ? text_copy(replay->text)
                                       : text_format("%s/%s", directory, replay->text);
    char *path = path_canonical(typed);
    size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);
    bool is_within = strncmp(path, directory, length) == 0 && path[length] == '/';

    free(parent);
    free(directory);
    free(typed);
    if (is_within)
        return path;
    free(path);
    return NULL;
}

static void warn_of_flaws(const struct script_facts *facts, struct origin origin,
                          struct diagnostics *list)
{
    static const struct {
        uint32_t caveats;
        const char *text;
    } flaws[] = {
        { TRACE_CUT, "ends in the middle, and is replayed up to there" },
        { TRACE_SLOWED,
          "was recorded by strace, which slowed the program, so its pace is too low" },
        { TRACE_UNSEEN_IO_URING | TRACE_UNSEEN_AIO,
          "lacks the program's asynchronous requests, so the replay is lighter than it was" },
        { TRACE_UNSEEN_32_BIT,
          "lacks the calls of a 32-bit program, so the replay is lighter than it was" },
    };

    for (size_t i = 0; i < COUNT_OF(flaws); i++)
        if (facts->trace.caveats & flaws[i].caveats)
            diagnose_warning(list, origin, "the trace %s [W71]", flaws[i].text);
    if (facts->trace.lost_events > 0)
        diagnose_warning(list, origin,
                         "the trace has lost %s of its events, so the replay is lighter than the "
                         "program was [W71]",
                         units_count(facts->trace.lost_events).text);
    if (facts->guessed_offsets > 0)
        diagnose_warning(list, origin,
                         "the trace does not tell the offsets of %s of its requests, which count "
                         "from 0 [W71]",
                         units_count(facts->guessed_offsets).text);
    if (facts->unknown_writes > 0)
        diagnose_warning(
            list, origin,
            "the trace does not tell whether %s of its writes had O_DSYNC; if they did, "
            "set WriteThrough [W71]",
            units_count(facts->unknown_writes).text);
    if (facts->too_late > 0)
        diagnose_warning(list, origin,
                         "the trace has %s of its requests more than 65,536 places after their "
                         "time, and those go out where they stand; sort it by time [W71]",
                         units_count(facts->too_late).text);
}

static bool is_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static const struct script_facts *scan_once(struct document *document, const struct node *replay,
                                            struct diagnostics *list)
{
    const char *chosen = node_typed(replay->parent, F_REPLAY_DISK);
    struct error err;

    for (size_t i = 0; i < document->script_count; i++)
        if (strcmp(document->scripts[i]->path, replay->text) == 0 &&
            is_same_text(document->scripts[i]->chosen, chosen))
            return document->scripts[i];

    struct script_facts *facts = script_scan(replay->text, chosen, &err);

    if (!facts) {
        diagnose_error(list, replay->origin, "%s", err.text);
        return NULL;
    }
    warn_of_flaws(facts, replay->origin, list);
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    return *ARRAY_APPEND(document->scripts, document->script_count) = facts;
}

static bool scan_trace(struct document *document, struct node *replay, bool from_leader,
                       struct diagnostics *list)
{
    bool is_users = replay->origin.line == 0 || from_leader;
    char *path = is_users ? own_files_root(replay->text) : path_within(replay);

    if (!path)
        return diagnose_error(list, replay->origin,
                              "Replay %s may lie outside the profile's directory, and a profile or "
                              "a result cannot have such a file read; put it there, or give it "
                              "with --set Replay=FILE [X21]",
                              replay->text);
    replay->text = document_keep(document, path);
    replay->script = scan_once(document, replay, list);
    if (!replay->script)
        return false;

    const char *stated = node_typed(replay, F_REPLAY_HASH);
    const char *hash = document_keep(document, text_format("%016" PRIx64, replay->script->hash));
    bool differs = stated && strcmp(stated, hash) != 0;

    if (differs && from_leader)
        return diagnose_error(list, replay->origin, "the trace %s is not the one that rank 0 has",
                              path);
    if (differs && !is_users)
        diagnose_warning(list, replay->origin,
                         "the trace has changed since this Hash was taken of it [W71]");
    node_remove(replay, F_REPLAY_HASH);
    node_set_text(node_add(replay, F_REPLAY_HASH, replay->origin), hash, replay->origin);
    node_put(replay, F_REPLAY_REQUESTS, replay->script->total);
    node_put(replay, F_REPLAY_SECONDS, replay->script->length_ns);
    return true;
}

bool replay_scan_traces(struct document *document, bool from_leader, struct diagnostics *list)
{
    FOR_EACH_TARGET (target, document->root) {
        struct node *replay = node_find(target, F_REPLAY);

        if (replay && !node_is_file_target(target) &&
            !scan_trace(document, replay, from_leader, list))
            return false;
    }
    return true;
}

/* The guards go by whether these are 0 or 100, so only none and all may give those. */
static uint32_t percent_of(uint64_t part, uint64_t rest)
{
    if (part == 0 || rest == 0)
        return part ? 100 : 0;
    return (uint32_t)min_u64(max_u64(multiply_divide(part, 100, part + rest), 1), 99);
}

void replay_read(const struct node *node, struct target_spec *target)
{
    /* A trace that has not been read may hold anything. */
    static const struct script_facts unread = { .counts = { 1, 1, 1, 1 }, .align_bytes = 4 * KIB };
    struct replay_spec *replay = &target->replay;
    struct block_spec *block = &target->block;

    replay->facts = node_find(node, F_REPLAY)->script;

    const struct script_facts *facts = replay->facts ? replay->facts : &unread;
    uint64_t reads = facts->counts[OP_READ], writes = facts->counts[OP_WRITE];

    if (!replay->facts && target->place.prepare == PREPARE_EMPTY)
        reads = 0;
    replay->is_timed =
        node_find(node, F_REPLAY_SECONDS) ? replay->length_ns > 0 : target->pace.rate_count == 0;
    replay->is_incomplete =
        facts->trace.lost_events > 0 || facts->trace.caveats & ~(unsigned)TRACE_SLOWED;
    replay->flushes = facts->counts[OP_FLUSH] > 0;
    replay->has_durable_writes = facts->has_durable_writes;
    block->block_bytes = max_u64(facts->largest_bytes, facts->align_bytes);
    block->align_bytes = facts->align_bytes;
    block->random_percent = 100;
    block->write_percent = percent_of(writes, reads);
    block->trim_percent = percent_of(facts->counts[OP_TRIM], reads + writes);
}
