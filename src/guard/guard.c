/* In order: what a batch names; whether a target is still the same one; whether it may be changed;
 * the check before the batch; and the checks at each change. */
#include "guard/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/kernel_file.h"
#include "base/memory.h"
#include "base/units.h"
#include "guard/content.h"
#include "guard/dry_run.h"
#include "guard/space.h"
#include "target/direct.h"
#include "target/filesystem.h"
#include "target/gaps.h"
#include "target/mark.h"
#include "target/path.h"
#include "target/prepare.h"
#include "target/source.h"
#include "target/watchdog.h"

/* Whose bytes a target holds. */
enum standing {
    STANDING_UNKNOWN,
    STANDING_FREE,      /* empty, as diskspd left it, or nothing but diskspd's data */
    STANDING_CONSENTED, /* perhaps the user's, who allows it to be written and extended */
    STANDING_FOREIGN,
};

struct guarded {
    struct guard *guard;
    size_t number;
    char *key;                /* its device and inode, or the canonical path of a missing file */
    char *path;               /* its first name as a target, or NULL */
    struct identity identity; /* when last examined or changed by this batch */
    uint64_t place_dev;       /* for a missing file, the file system that it is to be made on */
    struct lasting_name lasting;
    char *tree_place; /* the directory in whose tree it lies, or NULL */
    char *problem;    /* why it could not be examined, or NULL */

    /* What the batch does with it. Each name is NULL if it does not have that role. */
    struct guard_request request;
    const char *input_noun;
    char *input_name, *output_name, *log_name, *source_name;
    const char *output_option;
    const char *log_noun;
    bool is_two_logs;
    bool consent;

    enum standing standing;
    char *finding;      /* what makes it foreign, as it follows "it" in a sentence */
    bool leased;        /* by another process, when the batch began */
    bool reworked;      /* for guard_describe: its gaps will be filled, or it will be rebuilt */
    bool created;       /* by this batch */
    bool changed;       /* by this batch */
    bool being_written; /* by a preparation or a run that has not come to its end */
};

struct guard {
    struct guard_policy policy;
    struct guarded **entries; /* in the order found, and as a tsearch tree by key */
    size_t entry_count;
    void *tree;
    struct write_source *sources;
    size_t source_count;
    struct space space;
    bool has_begun; /* a target was opened for a run: this is no dry run, and was not refused */
};

/* ---- What a batch names ---- */

struct guard *guard_new(struct guard_policy policy)
{
    return memory_copy(&(struct guard){ .policy = policy }, 1, sizeof(struct guard));
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct guarded *)a)->key, ((const struct guarded *)b)->key);
}

static struct guarded *find_key(const struct guard *guard, char *key)
{
    struct guarded **found = tfind(&(struct guarded){ .key = key }, &guard->tree, compare_keys);

    return found ? *found : NULL;
}

static char *key_of(const struct identity *identity)
{
    return text_format("%d:%" PRIu64 ":%" PRIu64, identity->kind, identity->dev, identity->ino);
}

/* Takes over the key. `problem` may be NULL. */
static struct guarded *find_or_add(struct guard *guard, char *key, struct identity identity,
                                   const char *problem)
{
    struct guarded *entry = find_key(guard, key);

    if (entry) {
        free(key);
        return entry;
    }
    entry = memory_zeroed(1, sizeof *entry);
    entry->guard = guard;
    entry->number = guard->entry_count;
    entry->key = key;
    entry->identity = identity;
    entry->problem = problem ? text_copy(problem) : NULL;
    /* Left out of the tree, its other names would escape the rules. */
    if (!tsearch(entry, &guard->tree, compare_keys))
        memory_exhausted();
    *ARRAY_APPEND(guard->entries, guard->entry_count) = entry; // NOLINT(bugprone-sizeof-expression)
    return entry;
}

static void keep_first(char **kept, const char *name)
{
    if (!*kept)
        *kept = text_copy(name);
}

struct guarded *guard_find(struct guard *guard, const char *path)
{
    struct identity identity;
    struct error problem;
    bool examined = identity_of_path(path, &identity, &problem);
    char *key = identity.kind == TARGET_MISSING ? path_canonical(path) : key_of(&identity);

    return find_or_add(guard, key, identity, examined ? NULL : problem.text);
}

struct guarded *guard_find_in_tree(struct guard *guard, const char *path, const char *directory)
{
    struct guarded *entry = find_or_add(guard, text_format("tree:%s", path),
                                        (struct identity){ .kind = TARGET_MISSING }, NULL);

    keep_first(&entry->tree_place, directory);
    return entry;
}

/* What the request's writes are cut from, if anything; else the path is NULL. Free the path. */
static struct write_source source_of(const struct guard_request *request)
{
    if (request->source_path)
        return (struct write_source){ path_canonical(request->source_path), request->source_bytes };
    if (request->repeated_hex)
        return (struct write_source){ text_format(SOURCE_HEX_PREFIX "%s", request->repeated_hex),
                                      strlen(request->repeated_hex) / 2 };
    return (struct write_source){ 0 };
}

static void note_source(struct guard *guard, const struct guard_request *request)
{
    struct write_source source = source_of(request);
    size_t i = 0;

    if (!source.path)
        return;
    if (request->source_path)
        keep_first(&guard_find(guard, request->source_path)->source_name, request->source_path);
    while (i < guard->source_count && strcmp(guard->sources[i].path, source.path) != 0)
        i++;
    if (i == guard->source_count)
        ARRAY_APPEND(guard->sources, guard->source_count)->path = text_copy(source.path);
    guard->sources[i].bytes = max_u64(guard->sources[i].bytes, source.bytes);
    free(source.path);
}

void guard_declare(struct guarded *target, const struct guard_request *request)
{
    struct guard_request *all = &target->request;

    keep_first(&target->path, request->path);
    all->path = target->path;
    demands_merge(&all->demands, &request->demands);
    all->timeout_ns = least_above_zero(all->timeout_ns, request->timeout_ns);
    all->sized |= request->sized;
    all->prepared_here |= request->prepared_here;
    all->shared |= request->shared;
    all->remove_after |= request->remove_after;
    all->remove_earlier |= request->remove_earlier;
    all->stays_as_found |= request->stays_as_found;
    all->limits_directories |= request->limits_directories;
    all->new_directories = (uint32_t)max_u64(all->new_directories, request->new_directories);
    note_source(target->guard, request);
}

uint64_t guard_file_bytes(const struct guard *guard)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < guard->entry_count; i++)
        bytes = add_capped(bytes, guard->entries[i]->request.demands.reserved_bytes);
    return bytes;
}

void guard_reserve(struct guard *guard, uint64_t dev, uint64_t bytes)
{
    space_reserve(&guard->space, dev, bytes);
}

void guard_consent(struct guarded *target)
{
    target->consent = true;
}

void guard_protect_input(struct guarded *input, const char *noun, const char *name)
{
    if (!input->input_name)
        input->input_noun = noun;
    keep_first(&input->input_name, name);
}

void guard_protect_output(struct guarded *output, const char *option, const char *name)
{
    if (!output->output_name)
        output->output_option = option;
    keep_first(&output->output_name, name);
}

void guard_protect_log(struct guarded *log, const char *noun, const char *name)
{
    log->is_two_logs |= log->log_noun && strcmp(log->log_noun, noun) != 0;
    log->log_noun = noun;
    keep_first(&log->log_name, name);
}

struct guard_facts guard_facts(const struct guarded *target)
{
    return (struct guard_facts){ target->number, &target->request, &target->identity,
                                 target->lasting.text };
}

/* ---- Is it still the same target? ---- */

static bool check_kind(const char *path, const struct identity *identity, struct error *err)
{
    if (identity->kind != TARGET_OTHER)
        return true;
    return error_set(err, "%s is %s; a target is a regular file or a block device%s", path,
                     identity_noun(identity), S_ISDIR(identity->mode) ? "" : ", or a directory");
}

/* Opens a regular file or block device, and nothing else. Gives -1 on failure. */
static int open_storage(const char *path, int flags, struct identity *now, struct error *err)
{
    /* Opening a FIFO would wait for its other end, and opening a tape can rewind it. */
    if (!identity_of_path(path, now, err) || !check_kind(path, now, err))
        return -1;

    int fd = open(path, flags | O_CLOEXEC | O_NOCTTY);
    if (fd < 0 && errno == EINVAL && flags & O_DIRECT) {
        direct_refuse(path, err);
        return -1;
    }
    if (fd < 0) {
        error_note_system(err, errno, "cannot open %s for %s", path,
                          (flags & O_ACCMODE) == O_RDONLY ? "reading" : "writing");
        return -1;
    }
    if (identity_of_fd(fd, path, now, err) && check_kind(path, now, err))
        return fd;
    close(fd);
    return -1;
}

static bool refuse_swapped(const char *path, const char *fate, struct error *err)
{
    return error_set(err,
                     "refusing to go on with %s: %s since the batch began, and all runs must "
                     "measure the same storage",
                     path, fate);
}

/* For a file that was missing: its directory must still be on the same file system. */
static bool confirm_place(const struct guarded *target, const char *path, struct error *err)
{
    char *directory = path_existing_parent(path);
    struct identity place = identity_at_a_glance(directory);
    struct lasting_name volume = identity_lasting_name(directory, &place);

    free(directory);
    /* Without guard_check before, there is no place to compare with. */
    if (target->place_dev == 0 || (place.dev == target->place_dev &&
                                   !lasting_volumes_differ(target->lasting.text, volume.text)))
        return true;
    return refuse_swapped(path, "its directory has come to be on another file system", err);
}

bool guard_confirm_missing(const struct guarded *target, const char *path, struct error *err)
{
    if (target->identity.kind == TARGET_MISSING)
        return confirm_place(target, path, err);
    return refuse_swapped(path, "it has been removed, or its file system unmounted,", err);
}

/* FAT, FUSE and some servers give a file a new inode number once the kernel has forgotten it, and a
 * server may derive the time of birth from the other times. */
static bool is_renumbered(const struct identity *was, int fd, const struct identity *now,
                          const struct lasting_name *lasting)
{
    if (now->kind != TARGET_FILE || was->kind != TARGET_FILE || now->dev != was->dev)
        return false;
    if (now->ino == was->ino)
        return filesystem_of(fd).remote;
    return !lasting_has_file(lasting->text) && now->size_bytes == was->size_bytes &&
           now->modify_ns == was->modify_ns;
}

/* Whether the batch knows the file in another role, or as another target. */
static bool is_another_entry(const struct guarded *target, const struct identity *now)
{
    char *key = key_of(now);
    const struct guarded *other = find_key(target->guard, key);

    free(key);
    return other && other != target && identity_same(&other->identity, now);
}

/* Refuses unless the descriptor is the file or device that the target has been so far. */
static bool confirm_same(struct guarded *target, int fd, const char *path,
                         const struct identity *now, struct error *err)
{
    struct lasting_name lasting = identity_lasting_name(path, now);
    bool appeared = target->identity.kind == TARGET_MISSING;

    if (appeared && !confirm_place(target, path, err))
        return false;
    if (!appeared && lasting_volumes_differ(target->lasting.text, lasting.text))
        return refuse_swapped(path, "it has come to be on another disk or file system", err);
    if (!identity_same(&target->identity, now)) {
        bool plausible = appeared ? now->kind == TARGET_FILE
                                  : is_renumbered(&target->identity, fd, now, &lasting);

        if (!plausible || is_another_entry(target, now))
            return refuse_swapped(path, "it has been replaced", err);
        /* It may be another file after all, so nothing that was learnt of it counts any more. */
        target->identity = *now;
        target->consent = target->consent && appeared;
        target->standing = STANDING_UNKNOWN;
        target->changed = false;
        target->created = false;
    }
    target->lasting = lasting;
    return true;
}

int guard_open(struct guarded *target, const char *path, int flags, struct identity *now,
               struct error *err)
{
    if (!identity_of_path(path, now, err) ||
        (now->kind == TARGET_MISSING && !guard_confirm_missing(target, path, err)))
        return -1;

    int fd = open_storage(path, flags | (target->tree_place ? O_NOFOLLOW : 0), now, err);
    if (fd < 0 || confirm_same(target, fd, path, now, err))
        return fd;
    close(fd);
    return -1;
}

/* ---- May it be changed? ---- */

static const char locked_finding[] = "is locked by another process";

bool guard_has_consent(const struct guarded *target)
{
    return target->consent ||
           (target->identity.kind == TARGET_FILE && target->guard->policy.consent_to_files);
}

static bool has_gaps(int fd, uint64_t end, uint64_t least_bytes)
{
    struct gaps gaps = gaps_find(fd, 0, end);
    bool found = gaps.bytes >= least_bytes;

    gaps_free(&gaps);
    return found;
}

/* Gives STANDING_UNKNOWN, with the error set, if the target cannot be read. */
static enum standing standing_by_content(struct guarded *target, int fd, const char *path,
                                         const struct identity *now, struct error *err)
{
    bool is_file = now->kind == TARGET_FILE, consent = guard_has_consent(target);
    struct mark mark = is_file ? mark_read(fd) : (struct mark){ 0 };
    struct content_query query = { .path = path,
                                   .identity = now,
                                   .written = mark.present || target->changed,
                                   .sources = target->guard->sources,
                                   .source_count = target->guard->source_count };

    if (is_file && (now->size_bytes == 0 || mark.current || target->tree_place))
        return STANDING_FREE;
    /* Consent saves the reading. A file of nothing but gaps is known to be free without it. */
    if (consent && !query.written)
        return is_file && has_gaps(fd, now->size_bytes, now->size_bytes) ? STANDING_FREE
                                                                         : STANDING_CONSENTED;
    if (!content_examine(fd, &query, &target->finding, err))
        return STANDING_UNKNOWN;
    return !target->finding ? STANDING_FREE : consent ? STANDING_CONSENTED : STANDING_FOREIGN;
}

/* Whether the standing that was found earlier can be trusted without reading the target again. */
static bool standing_holds(const struct guarded *target, const struct identity *now)
{
    const struct identity *was = &target->identity;

    if (target->standing != STANDING_FREE)
        return target->standing == STANDING_CONSENTED;
    /* A device does not show whether it has been written, nor a shared file by whom. */
    if (now->kind == TARGET_DEVICE || (target->request.shared && target->changed))
        return target->changed;
    return now->size_bytes == was->size_bytes &&
           (target->changed ? now->modify_ns == was->modify_ns : now->change_ns == was->change_ns);
}

/* Sets the standing from what the path names now. Refuses if that is not the file `now`. */
static bool update_standing(struct guarded *target, const char *path, const struct identity *now,
                            struct error *err)
{
    /* The caller's descriptor may be for writing only. */
    struct identity readable;
    int fd = guard_open(target, path, O_RDONLY, &readable, err);

    if (fd < 0)
        return false;

    bool ok = (readable.dev == now->dev && readable.ino == now->ino) ||
              refuse_swapped(path, "it has been replaced", err);
    /* On SMB the question itself locks the file for a moment, so only one rank asks. */
    bool asks = target->request.prepared_here || !filesystem_of(fd).smb;

    free(target->finding);
    target->finding = NULL;
    if (ok && !guard_has_consent(target) &&
        (target->leased || (asks && usage_locked(fd, &readable)))) {
        target->standing = STANDING_FOREIGN;
        target->finding = text_copy(locked_finding);
    } else if (ok && !standing_holds(target, &readable)) {
        target->standing = STANDING_UNKNOWN; /* in case the watchdog gives the reading up */
        target->standing = standing_by_content(target, fd, path, &readable, err);
        target->identity = readable;
        ok = target->standing != STANDING_UNKNOWN;
    }
    close(fd);
    return ok;
}

static bool refuse_foreign(const char *verb, const char *path, const char *finding,
                           struct error *err)
{
    return error_set(err, "refusing to %s %s: it %s. To allow that, add --overwrite %s", verb, path,
                     finding, path);
}

/* Every change to what the batch has not just created passes here. `verb` names the change, as in
 * "write to". */
static bool admit(struct guarded *target, struct usage *usage, const char *path,
                  const struct identity *now, const char *verb, struct error *err)
{
    if (target->source_name)
        return error_set(err, "refusing to %s %s: it is the source of write data %s (-Z)", verb,
                         path, target->source_name);
    if (!usage_check(usage, path, now, err) || !update_standing(target, path, now, err))
        return false;
    return target->standing != STANDING_FOREIGN || refuse_foreign(verb, path, target->finding, err);
}

/* By this batch or an earlier one. */
static bool was_created(const struct guarded *target, int fd)
{
    return target->created || target->tree_place || mark_read(fd).present;
}

bool guard_may_rework(struct guarded *target, const struct guard_request *request, int fd,
                      const struct identity *now, bool *may, struct error *err)
{
    const struct demands *demands = &request->demands;
    uint64_t end = min_u64(now->size_bytes, demands->written_bytes);
    /* A file keeps the attribute that it has or inherits, unless the batch asks for it
     * somewhere. */
    bool wrong_attribute = (demands->no_cow || target->request.demands.no_cow) &&
                           prepare_no_cow_differs(fd, demands->no_cow);
    bool wanted = ((demands->rebuilds || wrong_attribute) && was_created(target, fd)) ||
                  (end > 0 && has_gaps(fd, end, 1));

    if (wanted && !update_standing(target, request->path, now, err))
        return false;
    *may = wanted && target->standing == STANDING_FREE;
    return true;
}

/* ---- The check before the batch ---- */

struct inspection {
    struct usage usage;
    char *locks; /* /proc/locks, once needed: reading it takes milliseconds */
};

static bool check_output(const struct guarded *entry, struct error *err)
{
    const char *out = entry->log_name ? entry->log_name : entry->output_name;
    const char *noun = entry->log_name ? entry->log_noun : entry->output_option;

    /* A terminal or a pipe is not replaced by writing to it. */
    if (!out || entry->identity.kind == TARGET_OTHER)
        return true;
    if (entry->log_name && entry->output_name)
        return error_set(err, "%s %s would replace the report %s", noun, out, entry->output_name);
    if (entry->is_two_logs)
        return error_set(err, "%s is named both as the journal and as a log", out);
    if (entry->path)
        return error_set(err, "%s %s would replace the target %s", noun, out, entry->path);
    if (entry->input_name)
        return error_set(err, "%s %s would replace %s %s", noun, out, entry->input_noun,
                         entry->input_name);
    if (entry->source_name)
        return error_set(err, "%s %s would replace the source of write data %s (-Z)", noun, out,
                         entry->source_name);
    if (entry->identity.kind == TARGET_DEVICE)
        return error_set(err, "%s %s is a block device; a report goes to a file", noun, out);
    return true;
}

static bool check_roles(const struct guarded *entry, struct error *err)
{
    if (entry->path && entry->input_name)
        return error_set(err, "%s cannot be a target: it is %s %s", entry->path, entry->input_noun,
                         entry->input_name);
    /* A source that is also a target may be yet to be made. */
    if (entry->source_name && !entry->path &&
        faccessat(AT_FDCWD, entry->source_name, R_OK, AT_EACCESS) != 0)
        return error_system(err, errno, "cannot read the source of write data %s (-Z)",
                            entry->source_name);
    return check_output(entry, err);
}

static bool check_found_size(const char *path, uint64_t size_bytes, const struct demands *demands,
                             struct error *err)
{
    if (size_bytes >= demands->found_bytes)
        return true;
    return error_set(err,
                     "%s has %s of the %s that are needed, and may not be extended (Prepare none)",
                     path, units_size(size_bytes).text, units_size(demands->found_bytes).text);
}

static bool check_missing(struct guarded *target, struct error *err)
{
    struct new_place place;

    if (!space_check_new_file(&target->guard->space, &target->request, &place, err))
        return false;
    target->place_dev = place.dev;
    target->lasting = place.volume;
    return true;
}

static bool check_in_tree(struct guarded *target, struct error *err)
{
    const char *directory = target->tree_place;
    struct identity place = identity_at_a_glance(directory);
    int fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0)
        return error_system(err, errno, "cannot open the directory %s", directory);

    bool ok = !target->request.prepared_here ||
              demands_check_new(&target->request.demands, fd, directory, err);

    close(fd);
    target->place_dev = place.dev;
    target->lasting = identity_lasting_name(directory, &place);
    return ok;
}

static bool check_permission(const char *path, struct error *err)
{
    if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0)
        return true;
    return error_system(err, errno, "cannot open %s for writing", path);
}

static bool check_not_held(const char *path, const struct identity *device, struct error *err)
{
    int fd = usage_claim(path, O_RDONLY);

    if (fd < 0)
        return errno == EBUSY ? usage_refuse_held(path, device, err)
                              : error_system(err, errno, "cannot open %s", path);
    close(fd);
    return true;
}

static bool check_device(struct inspection *inspection, struct guarded *target, int fd,
                         const struct identity *now, struct error *err)
{
    const struct demands *demands = &target->request.demands;
    const char *path = target->path;
    int read_only = 0;

    if (now->size_bytes == 0)
        return error_set(err, "the device %s has size 0", path);
    if (!demands->writes)
        return true;
    /* Use comes first: advice to add --overwrite would be wrong for a device in use. */
    if (!usage_check(&inspection->usage, path, now, err) || !check_not_held(path, now, err))
        return false;
    if (ioctl(fd, BLKROGET, &read_only) == 0 && read_only)
        return error_set(err, "cannot write to %s: the device is read-only", path);
    return demands_check_zones(demands, fd, path, now->dev, err) &&
           admit(target, &inspection->usage, path, now, "write to", err) &&
           check_permission(path, err);
}

static bool check_file(struct inspection *inspection, struct guarded *target, int fd,
                       const struct identity *now, struct error *err)
{
    const struct guard_request *request = &target->request;
    const struct demands *demands = &request->demands;
    const char *path = target->path;
    bool grows = demands->file_bytes > now->size_bytes;

    if (!check_found_size(path, max_u64(now->size_bytes, demands->file_bytes), demands, err))
        return false;
    if (now->size_bytes == 0 && !request->sized)
        return error_set(
            err, "%s is empty. To fill it, give a size: -c1G, or FileSize in a profile", path);
    if (!guard_may_rework(target, request, fd, now, &target->reworked, err))
        return false;
    if (!demands->writes && !grows && !target->reworked)
        return true;

    const char *verb = demands->writes ? "write to" : grows ? "extend" : "prepare";
    struct preparation work = { .size_bytes = request->prepared_here ? demands->reserved_bytes : 0,
                                .reworks = target->reworked };

    return admit(target, &inspection->usage, path, now, verb, err) && check_permission(path, err) &&
           space_claim(&target->guard->space, fd, now->dev, path,
                       prepare_space_bytes(fd, now->size_bytes, &work), err);
}

/* Comes before the file is opened, which would take the lease from its holder. */
static bool check_lease(struct inspection *inspection, struct guarded *target, struct error *err)
{
    const struct demands *demands = &target->request.demands;
    bool grows = demands->file_bytes > target->identity.size_bytes;

    if (target->identity.kind != TARGET_FILE ||
        !(demands->writes || demands->file_bytes > 0 || demands->rebuilds || demands->no_cow))
        return true;
    if (!inspection->locks)
        inspection->locks = kernel_text("/proc/locks");
    target->leased = usage_leased(inspection->locks, &target->identity);
    if (!target->leased || guard_has_consent(target) || !(demands->writes || grows))
        return true;
    return refuse_foreign(demands->writes ? "write to" : "extend", target->path, locked_finding,
                          err);
}

/* On a descriptor of its own, since the others must take reads that are not aligned. */
static bool check_demands(const char *path, const struct demands *demands, struct error *err)
{
    struct identity now;
    uint32_t align_bytes;
    int fd = open_storage(path, demands->direct ? O_DIRECT : O_RDONLY, &now, err);

    if (fd < 0)
        return false;

    bool ok = demands_check(demands, fd, path, now.kind == TARGET_DEVICE, &align_bytes, err);
    close(fd);
    return ok;
}

static bool check_target(struct inspection *inspection, struct guarded *target, struct error *err)
{
    const char *path = target->path;

    watchdog_attend(path, target->request.timeout_ns);
    if (target->problem)
        return error_set(err, "%s", target->problem);
    if (target->tree_place)
        return check_in_tree(target, err);
    if (target->identity.kind == TARGET_MISSING)
        return check_missing(target, err);
    if (!check_lease(inspection, target, err))
        return false;

    struct identity now;
    int fd = guard_open(target, path, O_RDONLY, &now, err);
    if (fd < 0)
        return false;
    target->identity = now;

    bool ok = space_check_storage(fd, path, err) &&
              (now.kind == TARGET_DEVICE ? check_device(inspection, target, fd, &now, err)
                                         : check_file(inspection, target, fd, &now, err)) &&
              check_demands(path, &target->request.demands, err);
    close(fd);
    return ok;
}

bool guard_check(struct guard *guard, struct error *err)
{
    struct inspection inspection = { 0 };
    bool ok = true;

    for (size_t i = 0; ok && i < guard->entry_count; i++)
        ok = check_roles(guard->entries[i], err);
    for (size_t i = 0; ok && i < guard->entry_count; i++)
        ok = !guard->entries[i]->path || check_target(&inspection, guard->entries[i], err);
    usage_free(&inspection.usage);
    free(inspection.locks);
    return ok;
}

void guard_describe(const struct guard *guard, FILE *out)
{
    for (size_t i = 0; i < guard->entry_count; i++) {
        const struct guarded *entry = guard->entries[i];

        if (!entry->path || entry->tree_place)
            continue;
        fprintf(out, "%s: ", entry->path);
        if (entry->identity.kind == TARGET_MISSING)
            dry_run_describe_missing(&entry->request, out);
        else
            dry_run_describe_present(&entry->request, &entry->identity, entry->reworked,
                                     entry->standing == STANDING_FREE, out);
        fputc('\n', out);
    }
}

/* ---- The checks at each change ---- */

void guard_round_free(struct guard_round *round)
{
    usage_free(&round->usage);
    free(round->held);
}

/* Notes that the batch itself has made the file what it is now. It asks by the path and after the
 * file was closed, since a server may set the time only then. */
static void note_own_change(struct guarded *target, const char *path)
{
    struct identity now;
    struct error ignored;

    if (identity_of_path(path, &now, &ignored) && now.kind == TARGET_FILE &&
        now.dev == target->identity.dev && now.ino == target->identity.ino) {
        target->identity.size_bytes = now.size_bytes;
        target->identity.modify_ns = now.modify_ns;
    }
}

int guard_create(struct guarded *target, const char *path, struct error *err)
{
    if (target->request.new_directories > 0 && !path_make_parents(path, err)) {
        errno = ENOENT;
        return -1;
    }

    int fd = prepare_create(path, err);
    if (fd < 0)
        return -1;
    if (!identity_of_fd(fd, path, &target->identity, err)) {
        close(fd);
        errno = EIO;
        return -1;
    }
    target->created = true;
    target->standing = STANDING_FREE;
    return fd;
}

enum guard_permit guard_begin_preparing(struct guarded *target, struct guard_round *round, int fd,
                                        const char *path, const struct identity *now, bool is_new,
                                        struct error *err)
{
    if (!is_new && !admit(target, &round->usage, path, now, "prepare", err))
        return PERMIT_NOTHING;
    target->changed = target->being_written = true;
    if (target->standing != STANDING_FREE)
        return PERMIT_EXTENDING;
    return was_created(target, fd) ? PERMIT_EMPTYING : PERMIT_FILLING;
}

void guard_end_preparing(struct guarded *target, const char *path, bool is_new, bool done)
{
    if (done) {
        note_own_change(target, path);
        target->being_written = false;
    } else if (is_new) {
        target->created = false; /* prepare_file has removed it, or it must not be touched again */
    }
}

/* While we hold a device, nothing can mount it or build on it. */
static int hold_device(struct guarded *target, struct usage *usage, const char *path, int flags,
                       struct identity *now, struct error *err)
{
    if (!usage_check(usage, path, &target->identity, err))
        return -1;

    int fd = usage_claim(path, flags);
    int cause = errno;

    if (fd >= 0 && identity_of_fd(fd, path, now, err) && confirm_same(target, fd, path, now, err))
        return fd;
    if (fd >= 0)
        close(fd);
    else if (cause != EBUSY)
        error_note_system(err, cause, "cannot open %s for writing", path);
    else if (target->guard->policy.many_ranks)
        return guard_open(target, path, flags, now, err);
    else
        usage_refuse_held(path, &target->identity, err);
    return -1;
}

/* Only one descriptor of a device can be exclusive, and it stands for the round's others too. */
static bool is_first_to_hold(struct guard_round *round, uint64_t device)
{
    for (size_t i = 0; i < round->held_count; i++)
        if (round->held[i] == device)
            return false;
    *ARRAY_APPEND(round->held, round->held_count) = device;
    return true;
}

int guard_open_for_run(struct guarded *target, struct guard_round *round,
                       const struct guard_request *request, int flags, struct identity *now,
                       uint32_t *align_bytes, struct error *err)
{
    const char *path = request->path;
    bool writes = (flags & O_ACCMODE) != O_RDONLY;
    bool is_device = target->identity.kind == TARGET_DEVICE;
    int fd = writes && is_device && is_first_to_hold(round, target->identity.dev)
                 ? hold_device(target, &round->usage, path, flags, now, err)
                 : guard_open(target, path, flags, now, err);

    if (fd < 0)
        return -1;
    if ((writes && !admit(target, &round->usage, path, now, "write to", err)) ||
        !demands_check(&request->demands, fd, path, is_device, align_bytes, err) ||
        (!is_device && !check_found_size(path, now->size_bytes, &request->demands, err)) ||
        (now->size_bytes == 0 && !request->demands.grows &&
         !error_set(err, "%s has size 0", path))) {
        close(fd);
        return -1;
    }
    target->guard->has_begun = true;
    if (writes)
        target->changed = target->being_written = true;
    /* If the run is killed, the mark is all that tells the next batch where its data came from. */
    if (writes && target->standing == STANDING_FREE) {
        struct write_source source = source_of(request);

        if (source.path && strlen(source.path) < PATH_MAX)
            mark_renew(fd, source.path, source.bytes);
        free(source.path);
    }
    return fd;
}

/* What keeps the descriptor from being the target for certain, as it follows "it"; or NULL. */
static const char *doubt_of_return(const struct guarded *target,
                                   const struct guard_request *request,
                                   const struct guard_return *was, int fd,
                                   const struct identity *now)
{
    struct lasting_name lasting = identity_lasting_name(request->path, now);
    const char *known = target->lasting.text;
    bool is_device = target->identity.kind == TARGET_DEVICE;

    if (!lasting_has_volume(known) || (!is_device && !lasting_has_file(known)))
        return is_device ? "has no serial number to know it again by"
                         : "is on a file system that gives nothing to know it again by";
    /* The volume was named by the path, over which another may have been mounted since the open. */
    if (now->kind != target->identity.kind || !lasting_has_volume(lasting.text) ||
        lasting_volumes_differ(known, lasting.text) ||
        identity_at_a_glance(request->path).dev != now->dev)
        return is_device ? "is now another disk" : "is now on another file system";
    if (!is_device && (strcmp(known, lasting.text) != 0 || identity_handle(fd) != was->handle))
        return "is now another file";
    if (!is_device && was->handle == 0 && (now->birth_ns == 0 || filesystem_of(fd).remote))
        return "cannot be told from another file with the same inode number";
    if (is_device ? now->size_bytes != was->size_bytes : now->size_bytes > was->size_bytes)
        return "has another size now";
    return NULL;
}

int guard_open_again(struct guarded *target, const struct guard_request *request, int flags,
                     const struct guard_return *was, struct identity *now, struct error *err)
{
    const char *path = request->path;
    bool writes = (flags & O_ACCMODE) != O_RDONLY;
    /* Only for reading, since even opening for writing has effects on what is not ours. */
    int fd = open_storage(path, O_RDONLY | (target->tree_place ? O_NOFOLLOW : 0), now, err);

    if (fd < 0)
        return -1;

    const char *doubt = doubt_of_return(target, request, was, fd, now);

    if (doubt) {
        error_note(err, STATUS_FAILED, "refusing to reopen %s: it %s, and is left alone", path,
                   doubt);
        close(fd);
        return -1;
    }
    target->identity = *now;
    if (target->standing == STANDING_FREE && !guard_has_consent(target))
        target->standing = STANDING_UNKNOWN;

    /* The first descriptor keeps the numbers that the second is compared by from being reused. */
    struct usage usage = { 0 };
    int again = writes && now->kind == TARGET_DEVICE && !was->is_held
                    ? hold_device(target, &usage, path, flags, now, err)
                    : guard_open(target, path, flags, now, err);

    if (again >= 0 && writes && !admit(target, &usage, path, now, "write again to", err)) {
        close(again);
        again = -1;
    }
    usage_free(&usage);
    close(fd);
    return again;
}

void guard_close(struct guarded *target, const struct guard_request *request, int fd,
                 uint64_t opened_size_bytes, uint64_t left_modify_ns)
{
    struct identity now;
    struct error ignored;
    /* If something other than the run has changed the file, the content must be read again. */
    bool ours = request->demands.writes && target->identity.kind != TARGET_DEVICE &&
                identity_of_fd(fd, request->path, &now, &ignored) &&
                (left_modify_ns == 0 || now.modify_ns == left_modify_ns) &&
                (request->demands.grows ? now.size_bytes <= opened_size_bytes
                                        : now.size_bytes == opened_size_bytes);

    if (ours && target->standing == STANDING_FREE)
        mark_renew(fd, NULL, 0);
    close(fd);
    if (ours)
        note_own_change(target, request->path);
    target->being_written = false;
}

static bool remove_created(void *context, struct error *err)
{
    struct guarded *target = context;
    const char *path = target->path;
    struct identity now;

    watchdog_attend(path, target->request.timeout_ns);
    if (!identity_of_path(path, &now, err))
        return false;
    /* After a run that hung there is no telling whose the last change was, and no reading it. */
    if (identity_same(&now, &target->identity) && !target->being_written) {
        if (!update_standing(target, path, &now, err))
            return false;
        if (target->standing == STANDING_FOREIGN)
            return error_set(err, "%s is kept: it %s", path, target->finding);
    }
    return prepare_remove(path, &target->identity, err);
}

/* Consent to write a file is none to delete it, so only its mark and its content count. */
static bool remove_earlier(void *context, struct error *err)
{
    struct guarded *target = context;
    const char *path = target->path;
    struct usage usage = { 0 };
    struct identity now;
    struct stat link;

    watchdog_attend(path, target->request.timeout_ns);
    if (lstat(path, &link) != 0)
        return true;

    int fd = guard_open(target, path, O_RDONLY, &now, err);
    if (fd < 0)
        return false;

    bool is_own = !S_ISLNK(link.st_mode) && mark_read(fd).present;
    bool is_locked = is_own && usage_locked(fd, &now);
    close(fd);
    if (!is_own)
        return error_set(err, "%s is kept: diskspd did not create it", path);
    if (is_locked)
        return error_set(err, "%s is kept: it %s", path, locked_finding);

    bool ok = admit(target, &usage, path, &now, "remove", err);
    usage_free(&usage);
    if (target->standing == STANDING_FOREIGN || target->standing == STANDING_CONSENTED)
        return error_set(err, "%s is kept: it may hold data of yours", path);
    return ok && prepare_remove(path, &now, err);
}

static void free_entry(void *context)
{
    struct guarded *entry = context;

    free(entry->key);
    free(entry->path);
    free(entry->tree_place);
    free(entry->problem);
    free(entry->input_name);
    free(entry->output_name);
    free(entry->log_name);
    free(entry->source_name);
    free(entry->finding);
    free(entry);
}

void guard_finish(struct guard *guard, bool (*stop_requested)(void))
{
    struct watchdog_hooks hooks = { .stop_requested = stop_requested };
    struct error err;

    for (size_t i = 0; i < guard->entry_count; i++) {
        struct guarded *entry = guard->entries[i];
        bool is_earlier = guard->has_begun && entry->request.remove_earlier &&
                          entry->request.prepared_here && entry->identity.kind == TARGET_FILE &&
                          !entry->being_written;

        if (entry->request.remove_after && (entry->created || is_earlier) &&
            !watchdog_run(entry->created ? remove_created : remove_earlier, entry, &hooks, &err))
            watchdog_warning("%s", err.text);
    }
    tdestroy(guard->tree, free_entry);
    for (size_t i = 0; i < guard->source_count; i++)
        free(guard->sources[i].path);
    free(guard->sources);
    space_free(&guard->space);
    free(guard->entries);
    free(guard);
}
