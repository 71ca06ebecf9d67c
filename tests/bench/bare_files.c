/* The least work that a file scenario can take: its system calls on a name picked at random, with
 * no clock, no statistics and no claims. Prints the scenarios a second.
 *
 *     bare_files stat|open-read-close|create-delete FOLDER SECONDS FILES PER_DIRECTORY BYTES
 *
 * It builds its tree in FOLDER, which must be empty, and leaves it there. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/rng.h"
#include "bench/timer.h"
#include "workload/files/set.h"

enum {
    OPEN_FLAGS = O_RDONLY | O_NOFOLLOW | O_CLOEXEC,
    CREATE_FLAGS = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
};

struct tree {
    uint32_t files, per_directory;
    size_t file_bytes;
    int *leaf_fds;
    char *buffer;
};

static struct rng rng = { .step = UINT64_C(0x9e3779b97f4a7c15) };

static long checked(long result, const char *call)
{
    if (result < 0)
        err(EXIT_FAILURE, "%s", call);
    return result;
}

/* Returns the file's directory. The names are the product's, since their length affects a lookup.
 */
static int locate(const struct tree *tree, uint32_t index, char name[SET_NAME_BYTES])
{
    static const struct file_set set = { .token = 0xabcdef };

    set_name(&set, index, name);
    return tree->leaf_fds[index / tree->per_directory];
}

static int pick(const struct tree *tree, char name[SET_NAME_BYTES])
{
    return locate(tree, (uint32_t)rng_below(&rng, tree->files), name);
}

static void make_directories(struct tree *tree)
{
    uint32_t leaves = (tree->files - 1) / tree->per_directory + 1;
    char name[SET_NAME_BYTES];

    tree->leaf_fds = memory_zeroed(leaves, sizeof *tree->leaf_fds);
    for (uint32_t leaf = 0; leaf < leaves; leaf++) {
        snprintf(name, sizeof name, "%u", leaf);
        checked(mkdir(name, 0700), "mkdir");
        tree->leaf_fds[leaf] = (int)checked(open(name, O_PATH | O_DIRECTORY), "open");
    }
}

static void make_files(const struct tree *tree)
{
    char name[SET_NAME_BYTES];

    for (uint32_t index = 0; index < tree->files; index++) {
        int leaf_fd = locate(tree, index, name);
        int fd = (int)checked(openat(leaf_fd, name, CREATE_FLAGS, 0600), "create");

        checked(write(fd, tree->buffer, tree->file_bytes), "write");
        close(fd);
    }
}

static uint64_t stat_files(const struct tree *tree)
{
    char name[SET_NAME_BYTES];
    struct stat status;
    uint64_t count = 0;

    for (; !finished; count++)
        checked(fstatat(pick(tree, name), name, &status, AT_SYMLINK_NOFOLLOW), "stat");
    return count;
}

static uint64_t read_files(const struct tree *tree)
{
    char name[SET_NAME_BYTES];
    uint64_t count = 0;

    for (; !finished; count++) {
        int fd = (int)checked(openat(pick(tree, name), name, OPEN_FLAGS), "open");

        checked(pread(fd, tree->buffer, tree->file_bytes, 0), "read");
        close(fd);
    }
    return count;
}

static uint64_t create_and_delete(const struct tree *tree)
{
    char name[SET_NAME_BYTES];
    uint64_t count = 0;

    for (; !finished; count++) {
        int leaf_fd = pick(tree, name);

        close((int)checked(openat(leaf_fd, name, CREATE_FLAGS, 0600), "create"));
        checked(unlinkat(leaf_fd, name, 0), "delete");
    }
    return count;
}

static const struct loop {
    const char *name;
    uint64_t (*run)(const struct tree *tree);
    bool needs_files;
} loops[] = {
    { "stat", stat_files, true },
    { "open-read-close", read_files, true },
    { "create-delete", create_and_delete, false },
};

static const struct loop *find_loop(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(loops); i++)
        if (strcmp(loops[i].name, name) == 0)
            return &loops[i];
    errx(EXIT_FAILURE, "there is no loop named %s", name);
}

int main(int argc, char **argv)
{
    if (argc != 7)
        errx(EXIT_FAILURE, "usage: bare_files LOOP FOLDER SECONDS FILES PER_DIRECTORY BYTES");
    const struct loop *loop = find_loop(argv[1]);
    struct tree tree = { .files = (uint32_t)strtoul(argv[4], NULL, 10),
                         .per_directory = (uint32_t)strtoul(argv[5], NULL, 10),
                         .file_bytes = strtoul(argv[6], NULL, 10) };

    tree.buffer = mmap(NULL, tree.file_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (tree.buffer == MAP_FAILED || tree.files == 0 || tree.per_directory == 0)
        errx(EXIT_FAILURE, "FILES, PER_DIRECTORY and BYTES must be above 0");
    checked(chdir(argv[2]), argv[2]);
    make_directories(&tree);
    if (loop->needs_files)
        make_files(&tree);

    uint64_t began_ns = start_timer(strtod(argv[3], NULL));

    print_rate(loop->run(&tree), began_ns);
    free(tree.leaf_fds);
    return EXIT_SUCCESS;
}
