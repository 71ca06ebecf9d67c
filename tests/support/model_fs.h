/* The model file system: directories and files in memory, behind FUSE, with the service times,
 * channels, faults and log of the model disk (model.h). By hand, see `build/tests/model-disk
 * --help`.
 *
 *     struct model_disk fs = model_fs_start("m", (struct model){ .service_us = 2000,
 *                                                                .workers_only = true });
 *     shell_ok("diskspd -X mail.xml %s", fs.path);
 *     struct model_log log = model_fs_work(model_log(&fs));
 *
 * It always stores data, and holds `size_bytes` (0 is 16 GiB) and `inodes`. It has no links and no
 * extended attributes, and leaves locks to the kernel. A request takes effect when it is answered.
 * A corrupt read has a bit flipped; a lost copy, truncation or rename succeeds and does nothing.
 *
 * A system call is one request of its own name, except for what the kernel does with it:
 * - Unless it may keep names, it first looks up each part of the path. Lookups take no time unless
 *   `times` gives them some. A stat of a missing name is only a lookup.
 * - Each close() of a file is a close, also that of a duplicate. The release that follows in the
 *   background is not logged, nor are opening and closing a directory, and statfs.
 * - It holds a directory's lock while a name is made, removed or renamed in it, and a file's lock
 *   for a flush, a close or a write that extends it. Such requests arrive one at a time. */
#pragma once
#include "support/model.h"

/* Mounts it on a new folder, which is the result's path. Skips the test where FUSE cannot be used.
 */
struct model_disk model_fs_start(const char *folder, struct model model);

/* The requests that are neither lookups nor in the background. */
struct model_log model_fs_work(struct model_log log);

/* Those whose path has this in it. */
struct model_log model_fs_under(struct model_log log, const char *path_part);

/* The first operations, as in "open read close". */
const char *model_fs_story(struct model_log log, size_t count);
