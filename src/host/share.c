#include "host/share.h"

#include <libmount.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/kernel_file.h"
#include "base/memory.h"

/* The mount options that decide what a client may keep to itself. */
static const char *const cache_option_names[] = {
    "cache",    "sync",     "fsc",      "noac",        "nocto",   "actimeo",      "acregmin",
    "acregmax", "acdirmin", "acdirmax", "lookupcache", "nolease", "nostrictsync", "closetimeo",
};

static char *cache_options(const struct mount *mount)
{
    char *options = NULL;

    for (size_t i = 0; i < COUNT_OF(cache_option_names); i++) {
        const char *name = cache_option_names[i];
        char *value = mount_option(mount, name);

        if (mount_has_option(mount, name))
            text_append(&options, "%s%s%s%s", options ? "," : "", name, value ? "=" : "",
                        value ? value : "");
        free(value);
    }
    return options;
}

/* Copies the next part of a path with either kind of slash, and moves past it. */
static char *take_part(const char **path)
{
    const char *start = *path + strspn(*path, "/\\");
    size_t length = strcspn(start, "/\\");

    *path = start + length;
    return length ? text_format("%.*s", (int)length, start) : NULL;
}

static void describe_smb(const char *path, struct volume *volume)
{
    volume->kind = VOLUME_SMB;
    volume->server = take_part(&path);
    volume->share = take_part(&path);
}

/* "host:/export", where the host may be an IPv6 address in brackets. */
static void describe_nfs(const char *source, struct volume *volume)
{
    const char *colon = strstr(source, ":/");

    volume->kind = VOLUME_NFS;
    if (!colon)
        return;
    volume->server = text_format("%.*s", (int)(colon - source), source);
    volume->share = text_copy(colon + 1);
}

/* smbnetfs shows a share as MOUNT/server/share. */
static const char *browsed_path(const struct mount *mount, const char *path)
{
    return mount_is(mount, "fuse.smbnetfs") ? path_below(mount->point, path) : NULL;
}

void share_describe(const struct mount *mount, const char *path, struct volume *volume)
{
    const char *browsed = browsed_path(mount, path);

    if (browsed) {
        describe_smb(browsed, volume);
        /* Its server part may be "user:password@server", which must not reach a report. */
        const char *at = volume->server ? strrchr(volume->server, '@') : NULL;
        if (at)
            memmove(volume->server, at + 1, strlen(at));
    } else if (mount_is(mount, "cifs") || mount_is(mount, "smb3")) {
        describe_smb(mount->source, volume);
    } else if (mount_is(mount, "nfs") || mount_is(mount, "nfs4")) {
        describe_nfs(mount->source, volume);
    } else {
        return;
    }
    volume->protocol_version = mount_option(mount, "vers");
    volume->cache_options = cache_options(mount);
}

size_t share_prefix_length(const struct mount *mount, const char *path)
{
    const char *rest = browsed_path(mount, path);

    if (!rest)
        return 0;
    free(take_part(&rest));
    free(take_part(&rest));
    return (size_t)(rest - path);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* In /proc/self/mountstats each mount starts with "device SOURCE mounted on POINT with ...". The
 * fifth and sixth numbers of its "bytes:" line are those read from and written to the server. */
static struct traffic nfs_traffic(const char *mountstats, const struct volume *volume)
{
    struct traffic traffic = { NOT_COUNTED, NOT_COUNTED };
    char *point = mnt_mangle(volume->mount_point);
    char *heading = text_format(" mounted on %s with fstype nfs", point ? point : "");
    bool inside = false;

    for (const char *line = mountstats; line; line = kernel_next_line(line)) {
        const char *words = line + strspn(line, " \t");
        uint64_t bytes[6];

        if (starts_with(line, "device "))
            inside = memmem(line, strcspn(line, "\n"), heading, strlen(heading)) != NULL;
        else if (inside && starts_with(words, "bytes:") &&
                 kernel_numbers(words + strlen("bytes:"), bytes, 6) == 6)
            traffic = (struct traffic){ bytes[4], bytes[5] };
    }
    free(heading);
    free(point);
    return traffic;
}

/* Adds the number that follows `label` on a line that starts with `start`. */
static void add_labelled(const char *line, const char *start, const char *label, uint64_t *sum)
{
    const char *found = memmem(line, strcspn(line, "\n"), label, strlen(label));
    uint64_t value = 0;

    if (starts_with(line, start) && found && kernel_numbers(found + strlen(label), &value, 1) == 1)
        *sum = (*sum == NOT_COUNTED ? 0 : *sum) + value;
}

/* In /proc/fs/cifs/Stats each connection to a share starts with "1) \\server\share". */
static struct traffic smb_traffic(const char *statistics, const struct volume *volume)
{
    struct traffic traffic = { NOT_COUNTED, NOT_COUNTED };
    char *name = text_format(") \\\\%s\\%s", volume->server, volume->share);
    size_t length = strlen(name);
    uint64_t writes = 0;
    bool inside = false;

    for (const char *line = statistics; line; line = kernel_next_line(line)) {
        const char *after_number = line + strspn(line, "0123456789");

        if (after_number > line && *after_number == ')')
            inside = strncasecmp(after_number, name, length) == 0 &&
                     strchr("\t\n", after_number[length]) != NULL;
        if (!inside)
            continue;
        add_labelled(line, "Bytes read:", "Bytes read:", &traffic.read_bytes);
        add_labelled(line, "Bytes read:", "Bytes written:", &traffic.write_bytes);
        add_labelled(line, "Reads:", "Bytes:", &traffic.read_bytes); /* SMB 1 */
        add_labelled(line, "Writes:", "Bytes:", &traffic.write_bytes);
        add_labelled(line, "Writes:", "Writes:", &writes);
    }
    free(name);
    /* A client that counts writes but none of their bytes would make every write look cached. */
    if (traffic.read_bytes == NOT_COUNTED || traffic.write_bytes == NOT_COUNTED ||
        (writes > 0 && traffic.write_bytes == 0))
        return (struct traffic){ NOT_COUNTED, NOT_COUNTED };
    return traffic;
}

void share_read_traffic(const char *root, const struct storage *storage, struct traffic *traffic)
{
    char *nfs = NULL;
    char *smb = NULL;

    for (size_t i = 0; i < storage->volume_count; i++) {
        const struct volume *volume = &storage->volumes[i];

        traffic[i] = (struct traffic){ NOT_COUNTED, NOT_COUNTED };
        if (volume->kind == VOLUME_NFS) {
            nfs = nfs ? nfs : kernel_text("%s/proc/self/mountstats", root);
            traffic[i] = nfs_traffic(nfs, volume);
        } else if (volume->kind == VOLUME_SMB && volume->share && !volume->in_user_space) {
            smb = smb ? smb : kernel_text("%s/proc/fs/cifs/Stats", root);
            traffic[i] = smb_traffic(smb, volume);
        }
    }
    free(nfs);
    free(smb);
}
