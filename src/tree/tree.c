#include "tree/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/rng.h"
#include "base/units.h"
#include "host/mounts.h"
#include "target/filesystem.h"
#include "target/locks.h"
#include "target/watchdog.h"
#include "tree/layout.h"
#include "tree/sweep.h"

#define GREETING                                                                                   \
    "diskspd made this directory for the files of a test.\n"                                       \
    "It can be deleted whenever diskspd is not running.\n"                                         \
    "format 1\n"
#define SET_PREFIX "set "
#define FILE_PREFIX "file "
#define MOST_MARK_BYTES (16 * MIB)
#define UNMARKED_MODE (S_ISVTX | S_IRWXU)

enum { TRIES = 5 };

struct tree tree_in(const struct directory *parent, const char *parent_path)
{
    bool has_slash = parent_path[strlen(parent_path) - 1] == '/';

    return (struct tree){ parent, text_format("%s%s" TREE_NAME, parent_path, has_slash ? "" : "/"),
                          DIRECTORY_CLOSED, .mark_fd = -1 };
}

static void forget_mark(struct tree *tree)
{
    names_free(&tree->sets);
    names_free(&tree->files);
    tree->mark_bytes = 0;
}

static void close_mark(struct tree *tree)
{
    if (tree->mark_fd >= 0)
        close(tree->mark_fd);
    tree->mark_fd = -1;
}

static void close_tree(struct tree *tree)
{
    close_mark(tree);
    directory_close(&tree->top);
    forget_mark(tree);
    tree->claimed = tree->joined = false;
    tree->holder[0] = '\0';
}

/* ---- The mark ---- */

/* Its length does not depend on the holder, so it can be rewritten in place. */
static char *format_head(const struct tree *tree)
{
    return text_format(GREETING "key %016" PRIx64 "\nborn %" PRId64 "\nuser %" PRIu32
                                "\nhost %-64s\n",
                       tree->key, (int64_t)tree->born_s, tree->user, tree->holder);
}

static const char *value_after(const char *text, const char *label)
{
    const char *at = strstr(text, label);

    return at ? at + strlen(label) : "";
}

/* A last line without its end was cut off, before what it names was made. */
static bool parse_names(struct tree *tree, const char *text)
{
    for (const char *end; (end = strchr(text + tree->mark_bytes, '\n'));) {
        const char *line = text + tree->mark_bytes;
        struct names *names = text_starts_with(line, SET_PREFIX)    ? &tree->sets
                              : text_starts_with(line, FILE_PREFIX) ? &tree->files
                                                                    : NULL;
        const char *name = names ? strchr(line, ' ') + 1 : end;

        if (name == end || *name == '.' || name + strcspn(name, "/\n") != end)
            return false;
        *ARRAY_APPEND(names->items, names->count) = text_format("%.*s", (int)(end - name), name);
        tree->mark_bytes = (uint64_t)(end + 1 - text);
    }
    return true;
}

static bool parse_mark(struct tree *tree, const char *text)
{
    const char *holder = value_after(text, "\nhost ");

    tree->key = strtoull(value_after(text, "\nkey "), NULL, 16);
    tree->born_s = (time_t)strtoll(value_after(text, "\nborn "), NULL, 10);
    tree->user = (uint32_t)strtoul(value_after(text, "\nuser "), NULL, 10);
    snprintf(tree->holder, sizeof tree->holder, "%.*s", (int)strcspn(holder, " \n"), holder);

    char *head = format_head(tree);
    bool fits = text_starts_with(text, head) && tree->born_s >= 0;

    tree->mark_bytes = strlen(head);
    free(head);
    return fits && parse_names(tree, text);
}

static bool refuse_stranger(const struct tree *tree, const char *finding, struct error *err)
{
    return error_set(err,
                     "refusing to use %s, where the test's files would lie: %s. Move it away, or "
                     "choose another directory",
                     tree->path, finding);
}

/* An empty mark leaves `mark_bytes` at 0. */
static bool read_mark(struct tree *tree, struct error *err)
{
    struct stat facts;

    forget_mark(tree);
    if (fstat(tree->mark_fd, &facts) != 0)
        return error_system(err, errno, "cannot examine %s/" TREE_MARK_NAME, tree->path);

    size_t most_bytes = min_u64((uint64_t)facts.st_size, MOST_MARK_BYTES);
    char *text = memory_zeroed(most_bytes + 1, 1);
    ssize_t bytes = pread(tree->mark_fd, text, most_bytes, 0);
    bool ok = bytes >= 0 || error_system(err, errno, "cannot read %s/" TREE_MARK_NAME, tree->path);

    if (bytes > 0 && !parse_mark(tree, text))
        ok = refuse_stranger(tree, "its file " TREE_MARK_NAME " is not the mark of this diskspd",
                             err);
    free(text);
    return ok;
}

/* What the mark announces must not reach the storage before it does. */
static bool write_mark(const struct tree *tree, char *text, uint64_t offset, struct error *err)
{
    size_t bytes = strlen(text), done = 0;

    errno = ENOSPC;
    for (ssize_t written = 1; written > 0 && done < bytes;) {
        written = pwrite(tree->mark_fd, text + done, bytes - done, (off_t)(offset + done));
        done += written > 0 ? (size_t)written : 0;
    }

    bool ok =
        (done == bytes && (fsync(tree->mark_fd) == 0 || errno == EINVAL || errno == ENOSYS)) ||
        error_system(err, errno, "cannot write %s/" TREE_MARK_NAME, tree->path);
    free(text);
    return ok;
}

static bool add_name(struct tree *tree, struct names *names, const char *prefix, const char *name,
                     struct error *err)
{
    if (!write_mark(tree, text_format("%s%s\n", prefix, name), tree->mark_bytes, err))
        return false;
    tree->mark_bytes += strlen(prefix) + strlen(name) + 1;
    names_add(names, name);
    return true;
}

/* ---- Whose it is ---- */

static bool note_other(void *context, const char *name, unsigned char type)
{
    (void)type;
    *(bool *)context = strcmp(name, TREE_MARK_NAME) != 0;
    return !*(bool *)context;
}

/* For a directory without a whole mark. SMB and FUSE may keep no modes. */
static bool check_half_made(const struct tree *tree, struct error *err)
{
    struct filesystem filesystem = filesystem_of(tree->top.fd);
    bool has_other = false;

    if (!directory_list(&tree->top, note_other, &has_other))
        return error_system(err, errno, "cannot read the directory %s", tree->path);
    if (!has_other && (directory_examine(&tree->top, "", true).mode & S_ISVTX ||
                       (filesystem.remote && !filesystem.nfs)))
        return true;
    return refuse_stranger(tree, "diskspd did not make it", err);
}

/* A server, or a mount of FAT, may give all files to one user. */
static bool check_owner(const struct tree *tree, struct error *err)
{
    uint32_t owner = directory_examine(&tree->top, "", false).owner;

    if ((tree->mark_bytes == 0 || tree->user == geteuid()) &&
        (owner == geteuid() || filesystem_of(tree->top.fd).remote ||
         owner == directory_examine(tree->parent, "", false).owner))
        return true;
    return refuse_stranger(tree, "it belongs to another user", err);
}

/* Opens as much of the tree and its mark as there is, and refuses what is not diskspd's. */
static bool open_once(struct tree *tree, int flags, struct error *err)
{
    close_tree(tree);
    (void)directory_examine(tree->parent, "", true); /* a client then forgets missing names */
    if (!directory_enter(tree->parent, TREE_NAME, &tree->top)) {
        if (errno != EXDEV && errno != ELOOP && errno != ENOTDIR)
            return errno == ENOENT || error_system(err, errno, "cannot open %s", tree->path);
        return refuse_stranger(tree,
                               errno == EXDEV   ? "it is a mount"
                               : errno == ELOOP ? "it is a symbolic link"
                                                : "it is not a directory",
                               err);
    }
    if (!check_owner(tree, err))
        return false;

    enum entry_kind kind = directory_examine(&tree->top, TREE_MARK_NAME, true).kind;
    if (kind == ENTRY_MISSING)
        return check_half_made(tree, err);
    if (kind != ENTRY_FILE && kind != ENTRY_UNKNOWN)
        return refuse_stranger(tree, "its " TREE_MARK_NAME " is not a file of diskspd's", err);
    tree->mark_fd = directory_open_file(&tree->top, TREE_MARK_NAME, flags);
    if (tree->mark_fd < 0)
        return error_system(err, errno, "cannot open %s/" TREE_MARK_NAME, tree->path);
    return read_mark(tree, err) &&
           (tree->mark_bytes > 0 ? check_owner(tree, err) : check_half_made(tree, err));
}

/* A tree that another batch is making or removing can look like a stranger's for a moment. */
static bool open_present(struct tree *tree, int flags, struct error *err)
{
    for (int i = 0; i < TRIES; i++)
        if (open_once(tree, flags, err))
            return true;
    return false;
}

/* ---- The lock ---- */

static struct flock lock_byte(void)
{
    return (struct flock){ .l_type = F_WRLCK, .l_start = LOCKS_PREPARATION_BYTE, .l_len = 1 };
}

static bool locks_reach_other_hosts(const struct tree *tree)
{
    struct filesystem filesystem = filesystem_of(tree->top.fd);
    struct mounts mounts;

    if (!filesystem.nfs && !filesystem.smb)
        return !filesystem.remote;
    mounts_read("", &mounts);

    const struct mount *mount = mounts_by_id(&mounts, (int)tree->top.mount_id);
    char *local = mount ? mount_option(mount, "local_lock") : NULL;
    bool reach = mount && !mount_has_option(mount, "nolock") && !mount_has_option(mount, "nobrl") &&
                 (!local || strcmp(local, "none") == 0 || strcmp(local, "flock") == 0);

    free(local);
    mounts_free(&mounts);
    return reach;
}

static void name_host(char *host, size_t bytes)
{
    if (gethostname(host, bytes) != 0 || !*host)
        snprintf(host, bytes, "unknown");
    for (; *host; host++)
        if (*host <= ' ')
            *host = '_';
}

static bool refuse_busy(const struct tree *tree, struct error *err)
{
    return error_set(err,
                     "refusing to use %s: another batch of diskspd%s%s is using it. Wait for that "
                     "to end, or give each batch a directory of its own",
                     tree->path, *tree->holder ? " on " : "", tree->holder);
}

/* Where the lock cannot tell, the mark's word that a batch has the tree must be believed. */
static bool check_holder(const struct tree *tree, bool has_locks, struct error *err)
{
    char host[sizeof tree->holder];

    name_host(host, sizeof host);
    if (!*tree->holder ||
        (has_locks && (strcmp(host, tree->holder) == 0 || locks_reach_other_hosts(tree))))
        return true;
    return error_set(err,
                     "refusing to use %s: a batch of diskspd on %s has it, and the locks of this "
                     "file system cannot tell whether that is still running. If it is not, delete "
                     "the directory",
                     tree->path, tree->holder);
}

bool tree_inspect(struct tree *tree, struct error *err)
{
    struct flock byte = lock_byte();

    if (!open_present(tree, O_RDWR, err))
        return false;
    if (tree->top.fd < 0)
        return faccessat(tree->parent->fd, ".", W_OK | X_OK, AT_EACCESS) == 0 ||
               error_system(err, errno, "cannot create %s", tree->path);
    if (tree->mark_fd < 0)
        return true;

    bool has_locks = fcntl(tree->mark_fd, F_OFD_GETLK, &byte) == 0;

    close_mark(tree);
    return has_locks && byte.l_type != F_UNLCK ? refuse_busy(tree, err)
                                               : check_holder(tree, has_locks, err);
}

/* ---- Taking it ---- */

static void set_mode(const struct tree *tree, mode_t mode)
{
    int fd = directory_reopen(&tree->top);

    if (fd < 0)
        return;
    /* A file system without modes may refuse. The user's choice of a group stays. */
    (void)fchmod(fd, mode | (directory_examine(&tree->top, "", false).mode & S_ISGID));
    close(fd);
}

static bool is_in_place(const struct tree *tree)
{
    struct entry_facts mark = directory_examine(&tree->top, TREE_MARK_NAME, true);
    struct stat held;

    return fstat(tree->mark_fd, &held) == 0 && held.st_ino == mark.ino &&
           (mark.kind == ENTRY_FILE || mark.kind == ENTRY_LINKED_FILE) &&
           directory_examine(tree->parent, TREE_NAME, true).ino == tree->top.ino;
}

static bool sign_mark(struct tree *tree, struct error *err)
{
    bool is_new = tree->mark_bytes == 0;

    if (is_new) {
        time_t born_s = directory_examine(&tree->top, TREE_MARK_NAME, true).modified.tv_sec;

        tree->key = rng_fresh_seed();
        tree->born_s = born_s > 0 ? born_s : 0;
        tree->user = geteuid();
    }
    name_host(tree->holder, sizeof tree->holder);

    char *head = format_head(tree);
    if (is_new)
        tree->mark_bytes = strlen(head);
    if (write_mark(tree, head, 0, err)) {
        set_mode(tree, S_IRWXU);
        return true;
    }
    if (is_new && unlinkat(tree->top.fd, TREE_MARK_NAME, 0) == 0) {
        close_tree(tree);
        (void)unlinkat(tree->parent->fd, TREE_NAME, AT_REMOVEDIR);
    }
    return false;
}

/* True without `claimed` if another batch made or removed the tree meanwhile. */
static bool try_claim(struct tree *tree, struct error *err)
{
    struct flock byte = lock_byte();

    if (!open_present(tree, O_RDWR, err))
        return false;
    if (tree->top.fd < 0) {
        if (mkdirat(tree->parent->fd, TREE_NAME, UNMARKED_MODE) != 0)
            return errno == EEXIST || error_system(err, errno, "cannot create %s", tree->path);
        if (!directory_enter(tree->parent, TREE_NAME, &tree->top))
            return errno == ENOENT || layout_refuse_directory(tree->path, errno, err);
    }
    if (tree->mark_fd < 0)
        tree->mark_fd =
            openat(tree->top.fd, TREE_MARK_NAME, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (tree->mark_fd < 0 && (errno == EEXIST || errno == ENOENT))
        return true;
    if (tree->mark_fd < 0) {
        error_note_system(err, errno, "cannot create %s/" TREE_MARK_NAME, tree->path);
        (void)unlinkat(tree->parent->fd, TREE_NAME, AT_REMOVEDIR);
        return false;
    }

    bool has_locks = fcntl(tree->mark_fd, F_OFD_SETLK, &byte) == 0;
    if (!has_locks && (errno == EAGAIN || errno == EACCES))
        return refuse_busy(tree, err);
    if (!is_in_place(tree))
        return true;
    tree->claimed =
        read_mark(tree, err) && check_holder(tree, has_locks, err) && sign_mark(tree, err);
    return tree->claimed;
}

static bool refuse_lost(const struct tree *tree, struct error *err)
{
    if (directory_examine(tree->parent, TREE_NAME, true).kind == ENTRY_UNKNOWN)
        return error_system(err, errno, "cannot examine %s", tree->path);
    return error_set(err, "%s has been removed or replaced since the batch began", tree->path);
}

bool tree_claim(struct tree *tree, struct error *err)
{
    bool ok = true;

    if (tree->claimed)
        return is_in_place(tree) || refuse_lost(tree, err);
    for (int i = 0; ok && !tree->claimed && i < TRIES; i++)
        ok = try_claim(tree, err);
    if (tree->claimed)
        return true;
    if (ok)
        refuse_busy(tree, err);
    close_tree(tree);
    return false;
}

/* The mark is closed again: a server may not let go of a file that any host has open. */
bool tree_join(struct tree *tree, struct error *err)
{
    if (tree->mark_bytes > 0)
        return true;

    bool ok = open_present(tree, O_RDONLY, err);

    close_mark(tree);
    tree->joined = true;
    return ok && (tree->mark_bytes > 0 ||
                  error_set(err,
                            "%s, which another rank has made, does not exist on this host. Put it "
                            "on shared storage, or give each host its own with {host} in the path",
                            tree->path));
}

/* ---- Its sets and files ---- */

static char *set_path(const struct tree *tree, const char *name)
{
    return text_format("%s/%s", tree->path, name);
}

static bool check_unused(const struct tree *tree, const char *name, enum entry_kind kind,
                         const char *purpose, struct error *err)
{
    if (kind == ENTRY_UNKNOWN)
        return error_system(err, errno, "cannot examine %s/%s", tree->path, name);
    return kind == ENTRY_MISSING ||
           error_set(err,
                     "refusing to use %s/%s for %s: it is %s that diskspd did not make. Move it "
                     "away",
                     tree->path, name, purpose, entry_noun(kind));
}

static bool add_set(struct tree *tree, const char *name, struct error *err)
{
    return check_unused(tree, name, directory_examine(&tree->top, name, false).kind, "a file set",
                        err) &&
           add_name(tree, &tree->sets, SET_PREFIX, name, err);
}

bool tree_check_file(const struct tree *tree, const char *name, struct error *err)
{
    enum entry_kind kind =
        tree->top.fd < 0 ? ENTRY_MISSING : directory_examine(&tree->top, name, true).kind;

    return (kind == ENTRY_FILE && (tree->joined || names_have(&tree->files, name))) ||
           check_unused(tree, name, kind, "a test file", err);
}

bool tree_add_file(struct tree *tree, const char *name, struct error *err)
{
    return tree_check_file(tree, name, err) &&
           (names_have(&tree->files, name) || add_name(tree, &tree->files, FILE_PREFIX, name, err));
}

bool tree_enter_set(struct tree *tree, const char *name, struct directory *out, bool *is_new,
                    struct error *err)
{
    char *path = set_path(tree, name);
    bool ok = !tree->claimed || names_have(&tree->sets, name) || add_set(tree, name, err);

    *out = DIRECTORY_CLOSED;
    (void)directory_examine(&tree->top, "", true);
    *is_new = ok && tree->claimed && !directory_enter(&tree->top, name, out) && errno == ENOENT;
    directory_close(out);
    if (*is_new && mkdirat(tree->top.fd, name, 0777) != 0)
        ok = error_system(err, errno, "cannot create the directory %s", path);
    ok =
        ok && (directory_enter(&tree->top, name, out) || layout_refuse_directory(path, errno, err));
    free(path);
    return ok;
}

/* Leaves alone a name that holds no directory. */
static bool sweep_set(const struct tree *tree, const char *name, struct sweep *sweep,
                      struct error *err)
{
    struct directory top;
    char *path = set_path(tree, name);
    bool ok = true;

    if (directory_enter(&tree->top, name, &top)) {
        sweep->top = &top;
        sweep->path = path;
        sweep->token = tree_token(tree);
        ok = sweep_run(sweep, err);
        directory_close(&top);
        if (ok && !sweep->only_counts && !sweep_unlink(&tree->top, name, ENTRY_DIRECTORY) &&
            errno != ENOTEMPTY && errno != EEXIST)
            ok = error_system(err, errno, "cannot remove %s", path);
    } else if (errno != ENOENT && errno != EXDEV && errno != ELOOP && errno != ENOTDIR) {
        ok = layout_refuse_directory(path, errno, err);
    }
    sweep->top = NULL;
    sweep->path = NULL;
    free(path);
    return ok;
}

static bool sweep_in_silence(const struct tree *tree, const char *name, bool only_counts,
                             struct room *room, struct error *err)
{
    struct strangers strangers = { 0 };
    struct sweep sweep = { .only_counts = only_counts,
                           .jobs = &(struct jobs){ .path = tree->path },
                           .strangers = &strangers };
    bool ok = !names_have(&tree->sets, name) || sweep_set(tree, name, &sweep, err);

    free(strangers.first);
    *room = (struct room){ .inodes = sweep.inodes, .bytes = sweep.bytes };
    return ok;
}

bool tree_measure_set(struct tree *tree, const char *name, struct room *room, struct error *err)
{
    return sweep_in_silence(tree, name, true, room, err);
}

/* ---- Removing it ---- */

bool tree_remove_set(const struct tree *tree, const char *name, struct error *err)
{
    return sweep_in_silence(tree, name, false, &(struct room){ 0 }, err);
}

bool tree_remove_file(const struct tree *tree, const char *name, struct error *err)
{
    enum entry_kind kind = directory_examine(&tree->top, name, true).kind;

    watchdog_beat();
    if (kind == ENTRY_UNKNOWN || (kind == ENTRY_FILE && !sweep_unlink(&tree->top, name, kind)))
        return error_system(err, errno, "cannot remove %s/%s", tree->path, name);
    return true;
}

struct remains {
    const struct tree *tree;
    struct strangers strangers;
    bool any;
};

static bool note_remains(void *context, const char *name, unsigned char type)
{
    struct remains *remains = context;
    const struct tree *tree = remains->tree;

    (void)type;
    if (strcmp(name, TREE_MARK_NAME) == 0)
        return true;
    remains->any = true;
    if (!names_have(&tree->sets, name) ||
        directory_examine(&tree->top, name, false).kind != ENTRY_DIRECTORY)
        strangers_add(&remains->strangers, set_path(tree, name));
    return true;
}

static bool remove_top(struct tree *tree, struct error *err)
{
    set_mode(tree, UNMARKED_MODE);
    if (unlinkat(tree->top.fd, TREE_MARK_NAME, 0) != 0)
        return error_system(err, errno, "cannot remove %s/" TREE_MARK_NAME, tree->path);
    /* A server keeps an open file under some name. Once it is closed, another batch may move in. */
    close_tree(tree);
    return sweep_unlink(tree->parent, TREE_NAME, ENTRY_DIRECTORY) || errno == ENOTEMPTY ||
           errno == EEXIST || error_system(err, errno, "cannot remove %s", tree->path);
}

bool tree_remove(struct tree *tree, bool ignores_stop, struct error *err)
{
    struct remains remains = { .tree = tree };
    struct sweep sweep = { .jobs =
                               &(struct jobs){ .path = tree->path, .ignores_stop = ignores_stop },
                           .strangers = &remains.strangers };

    if (directory_examine(tree->parent, TREE_NAME, true).kind == ENTRY_MISSING) {
        watchdog_warning("%s was moved or removed while the batch was using it", tree->path);
        return true;
    }

    bool ok = is_in_place(tree) || refuse_lost(tree, err);
    for (size_t i = 0; ok && i < tree->files.count; i++)
        ok = tree_remove_file(tree, tree->files.items[i], err);
    for (size_t i = 0; ok && i < tree->sets.count; i++)
        ok = sweep_set(tree, tree->sets.items[i], &sweep, err);
    if (ok && !directory_list(&tree->top, note_remains, &remains))
        ok = error_system(err, errno, "cannot read the directory %s", tree->path);
    if (ok && remains.any && remains.strangers.count == 0)
        ok = error_set(err, "something still has files open in %s, or is making them", tree->path);
    strangers_warn(&remains.strangers);
    return ok && (remains.any || remove_top(tree, err));
}

void tree_release(struct tree *tree)
{
    struct error ignored;

    tree->holder[0] = '\0';
    if (tree->claimed)
        (void)write_mark(tree, format_head(tree), 0, &ignored);
    close_tree(tree);
    free(tree->path);
}
