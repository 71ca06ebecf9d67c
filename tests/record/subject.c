/* record-subject SCRIPT makes known calls in the current directory, which is empty. Beside each
 * stands the event that it must become, and that is printed. */
#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <linux/aio_abi.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SKIPPED = 77 };

static _Alignas(4096) char data[8192];

static int must(long result, const char *call)
{
    if (result < 0) {
        perror(call);
        exit(1);
    }
    return (int)result;
}

#define QUIET(call) must((long)(call), #call)
#define DOES(call, event) (puts(event), QUIET(call))
#define FAILS(call, event) (puts(event), must((call) < 0 ? 0 : -1, #call))

static const struct iovec halves[] = { { data, 30 }, { data + 30, 70 } };

static void transfer(void)
{
    int fd = DOES(open("a", O_RDWR | O_CREAT, 0600), "open a created writable size=0");

    DOES(write(fd, data, 100), "write a 0+100 size=100");
    DOES(writev(fd, halves, 2), "write a 100+100 size=200");
    DOES(pwrite(fd, data, 50, 1000), "write a 1000+50 size=1050");
    DOES(pwritev(fd, halves, 2, 5000000000), "write a 5000000000+100 size=5000000100");
    DOES(ftruncate(fd, 1050), "truncate a 0+1050 size=1050");
    DOES(pwritev2(fd, halves, 2, -1, RWF_DSYNC), "write a 200+100 sync size=1050");
    DOES(lseek(fd, 0, SEEK_END), "stat a size=1050");
    QUIET(lseek(fd, 900, SEEK_SET));
    DOES(readv(fd, halves, 2), "read a 900+100 size=1050");
    DOES(read(fd, data + 4096, 4096), "read a 1000+50 size=1050");
    DOES(read(fd, data + 4096, 4096), "read a 1050+0 size=1050");
    DOES(pread(fd, data + 4096, 10, 7), "read a 7+10 size=1050");
    DOES(fsync(fd), "fsync a size=1050");
    DOES(fdatasync(fd), "fdatasync a size=1050");
    DOES(sync_file_range(fd, 0, 512, SYNC_FILE_RANGE_WRITE), "range a 0+512 size=1050");
    DOES(fallocate(fd, 0, 4096, 8192), "allocate a 4096+8192 size=12288");
    DOES(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 4096, 4096),
         "trim a 4096+4096 size=12288");

    puts("map a 4096+8192 writable size=12288");

    char *mapped = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 4096);

    DOES(msync(mapped, 4096, MS_SYNC), "fsync a 4096+4096 size=12288");
    QUIET(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, fd, 0) == MAP_FAILED ? -1 : 0);

    int twin = QUIET(dup(fd));

    DOES(close(fd), "close a size=12288");
    DOES(write(twin, data, 1), "write a 1050+1 size=12288");
    DOES(close(twin), "close a size=12288");

    fd = DOES(open("a", O_WRONLY | O_CREAT | O_APPEND | O_DSYNC, 0600),
              "open a sync append writable size=12288");
    DOES(write(fd, data, 12), "write a 12288+12 sync append size=12300");
    DOES(pwrite(fd, data, 10, 0), "write a 12300+10 sync append size=12310");
    FAILS(read(fd, data, 1), "read a 12300+0 failed sync append size=12310");
    DOES(close(fd), "close a sync append size=12310");
}

static void copy(void)
{
    int from = DOES(open("a", O_RDONLY), "open a size=12310"), ends[2];
    struct open_how how = { .flags = O_WRONLY | O_CREAT | O_TRUNC, .mode = 0600 };
    int to = DOES(syscall(SYS_openat2, AT_FDCWD, "b", &how, sizeof how),
                  "open b created emptied writable size=0");

    QUIET(pipe(ends));
    DOES(copy_file_range(from, &(off_t){ 10 }, to, NULL, 500, 0), "copy a b 10+500 size=12310");
    DOES(sendfile(ends[1], from, NULL, 64), "read a 0+64 size=12310");
    DOES(splice(ends[0], NULL, to, NULL, 64, 0), "write b 500+64 size=564");
    DOES(close(from), "close a size=12310");
    DOES(close(to), "close b size=564");
}

static void name(void)
{
    struct stat status;
    struct statx more;

    DOES(mkdir("d", 0700), "mkdir d directory");

    int directory = DOES(open("./d/", O_RDONLY | O_DIRECTORY), "open d directory");

    DOES(syscall(SYS_getdents64, directory, data + 4096, 4096), "list d 0+48 directory");

    int fd =
        DOES(openat(directory, "c", O_RDWR | O_CREAT, 0600), "open d/c created writable size=0");

    DOES(fstat(fd, &status), "stat d/c size=0");
    DOES(futimens(fd, NULL), "touch d/c size=0");
    DOES(fchmodat(directory, "c", 0644, 0), "touch d/c named");
    DOES(truncate("d//c", 5), "truncate d/c 0+5 named size=5");
    DOES(statx(directory, "../b", 0, STATX_SIZE, &more), "stat b named size=564");
    DOES(renameat(directory, "c", AT_FDCWD, "d/e"), "rename d/c d/e");
    DOES(write(fd, data, 1), "write d/e 0+1 size=5");
    DOES(rename("d", "f"), "rename d f");
    DOES(fsync(directory), "fsync f directory");
    QUIET(chdir("f"));
    DOES(access("e", F_OK), "stat f/e named");
    DOES(link("e", "g"), "link f/g");
    DOES(unlink("e"), "delete f/e");
    DOES(write(fd, data, 1), "write f/e 1+1 size=5");
    DOES(close(fd), "close f/e size=5");
    DOES(unlinkat(directory, "g", 0), "delete f/g");
    FAILS(open("g", O_RDONLY), "open f/g failed");
    FAILS(stat("g", &status), "stat f/g failed named");
    FAILS(unlink("g"), "delete f/g failed");
    QUIET(chdir(".."));

    /* As PostgreSQL's log on a disk of its own. */
    DOES(symlink("f", "wal"), "link wal");
    fd = DOES(open("wal/1", O_WRONLY | O_CREAT, 0600), "open f/1 created writable size=0");
    DOES(stat("wal/1", &status), "stat f/1 named size=0");
    DOES(unlink("wal/1"), "delete f/1");
    DOES(close(fd), "close f/1 size=0");

    /* The same descriptor, and on ext4 the same inode. */
    fd = DOES(open("h", O_WRONLY | O_CREAT, 0600), "open h created writable size=0");
    DOES(write(fd, data, 3), "write h 0+3 size=3");
    DOES(close(fd), "close h size=3");
    DOES(close(directory), "close f directory");
    DOES(unlinkat(AT_FDCWD, "f", AT_REMOVEDIR), "rmdir f directory");
}

static void *write_in_thread(void *fd)
{
    DOES(pwrite(*(int *)fd, data, 1, 10), "write t 10+1 size=11");
    return NULL;
}

static void multiply(void)
{
    int fd = DOES(open("t", O_WRONLY | O_CREAT, 0600), "open t created writable size=0");
    pthread_t thread;

    pthread_create(&thread, NULL, write_in_thread, &fd);
    pthread_join(thread, NULL);
    if (fork() == 0)
        _exit(pwrite(fd, data, 1, 20) != 1);
    DOES(wait(NULL), "write t 20+1 size=21");
}

static void files(void)
{
    transfer();
    copy();
    name();
    multiply();
}

static void no_storage(void)
{
    int ends[2], fds[] = { QUIET(memfd_create("m", 0)), QUIET(open("/dev/null", O_RDWR)),
                           QUIET(open("/proc/self/comm", O_RDWR)), QUIET(pipe(ends)) + ends[1],
                           QUIET(socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) + ends[1] };
    struct stat status;

    /* Whatever starting the program took comes before this. */
    DOES(mkdir("begin", 0700), "mkdir begin directory");
    for (size_t i = 0; i < sizeof fds / sizeof *fds; i++) {
        QUIET(write(fds[i], data, 8));
        QUIET(fstat(fds[i], &status));
        QUIET(close(fds[i]));
    }
    QUIET(stat("/sys/kernel", &status));
    QUIET(stat("/dev/null", &status));
    QUIET(chdir("/proc"));
    QUIET(stat("self/stat", &status));
}

static void aio(void)
{
    int fd = DOES(open("a", O_RDWR | O_CREAT, 0600), "open a created writable size=0");
    struct iocb request = { .aio_fildes = (unsigned)fd }, bad = { .aio_fildes = 999 };
    struct iovec room[] = { { data + 4096, 30 }, { data + 5000, 70 } };
    struct iocb many[40], *list[40];
    struct io_event events[40];
    aio_context_t context = 0;

    QUIET(syscall(SYS_io_setup, 64, &context));
    DOES(ftruncate(fd, 4000), "truncate a 0+4000 size=4000");

    /* More than strace shows of a list by default. */
    for (int i = 0; i < 40; i++) {
        list[i] = memcpy(&many[i], &request, sizeof request);
        many[i].aio_lio_opcode = i % 2 ? IOCB_CMD_PWRITE : IOCB_CMD_PREADV;
        many[i].aio_buf = i % 2 ? (uintptr_t)data : (uintptr_t)room;
        many[i].aio_nbytes = i % 2 ? 100 : 2;
        many[i].aio_offset = i * INT64_C(100);
        printf("%s a %d+100 async size=4000\n", i % 2 ? "write" : "read", i * 100);
    }
    QUIET(syscall(SYS_io_submit, context, 40, list));
    QUIET(syscall(SYS_io_getevents, context, 40, 40, events, NULL));

    /* The kernel stops at the second, so the third is never issued. */
    request.aio_lio_opcode = IOCB_CMD_FDSYNC;
    list[0] = &request;
    list[1] = &bad;
    DOES(syscall(SYS_io_submit, context, 3, list), "fdatasync a async size=4000");
    QUIET(syscall(SYS_io_getevents, context, 1, 1, events, NULL));
}

static struct io_uring ring;

static void open_ring(unsigned flags)
{
    if ((errno = -io_uring_queue_init(8, &ring, flags)) != 0) {
        perror("io_uring");
        exit(SKIPPED);
    }
}

static int run_request(struct io_uring_sqe *request, unsigned char flags)
{
    struct io_uring_cqe *completion;

    request->flags = flags;
    io_uring_submit(&ring);
    QUIET(io_uring_wait_cqe(&ring, &completion));
    errno = -completion->res;
    io_uring_cqe_seen(&ring, completion);
    return -errno;
}

#define REQUEST(kind, flags, ...)                                                                  \
    (request = io_uring_get_sqe(&ring), io_uring_prep_##kind(request, __VA_ARGS__),                \
     run_request(request, flags))

static void uring_with(unsigned flags)
{
    open_ring(flags);

    int fd = DOES(open("a", O_RDWR | O_CREAT, 0600), "open a created writable size=0"), ends[2];
    struct io_uring_sqe *request;

    QUIET(pipe(ends));
    QUIET(io_uring_register_files(&ring, (int[]){ ends[1], fd }, 2));
    QUIET(io_uring_register_buffers(&ring, &(struct iovec){ data, sizeof data }, 1));
    DOES(REQUEST(write, 0, fd, data, 100, 50), "write a 50+100 async size=150");
    DOES(REQUEST(writev, 0, fd, halves, 2, 150), "write a 150+100 async size=250");
    DOES(REQUEST(write, 0, fd, data, 10, UINT64_MAX), "write a 0+10 async size=250");
    DOES(REQUEST(read, IOSQE_ASYNC, fd, data, 10, UINT64_MAX), "read a 10+10 async size=250");
    DOES(REQUEST(readv, 0, fd, halves, 2, 200), "read a 200+50 async size=250");
    DOES(REQUEST(fsync, 0, fd, 0), "fsync a async size=250");
    DOES(REQUEST(fallocate, 0, fd, 0, 0, 4096), "allocate a 0+4096 async size=4096");
    QUIET(REQUEST(write, 0, ends[1], data, 10, 0));
    QUIET(REQUEST(write, IOSQE_FIXED_FILE, 0, data, 10, 0));
    DOES(close(fd), "close a size=4096");
    DOES(REQUEST(write_fixed, IOSQE_FIXED_FILE, 1, data, 20, 5, 0), "write a 5+20 async size=4096");
    DOES(REQUEST(read_fixed, IOSQE_FIXED_FILE, 1, data, 20, 6, 0), "read a 6+20 async size=4096");
    DOES(REQUEST(fsync, IOSQE_FIXED_FILE, 1, IORING_FSYNC_DATASYNC), "fdatasync a async size=4096");
}

static void uring(void)
{
    uring_with(0);
}

static void uring_polled(void)
{
    uring_with(IORING_SETUP_SQPOLL);
}

static void uring_by_name(void)
{
    struct io_uring_sqe *request;

    open_ring(0);
    QUIET(REQUEST(openat, 0, AT_FDCWD, "a", O_RDWR | O_CREAT, 0600));
}

static void uring_without_completion(void)
{
    open_ring(0);

    struct io_uring_sqe *request = io_uring_get_sqe(&ring);

    io_uring_prep_write(request, QUIET(open("a", O_RDWR | O_CREAT, 0600)), data, 10, 0);
    request->flags = IOSQE_CQE_SKIP_SUCCESS;
    QUIET(io_uring_submit(&ring));
}

/* 3 is read to a 32-bit program, and close to a 64-bit one. */
static void call_32_bit(void)
{
#ifdef __x86_64__
    long fd = DOES(open("a", O_RDWR | O_CREAT, 0600), "open a created writable size=0"), result = 3;
    int status;

    if (fork() == 0) {
        __asm__ volatile("int $0x80" : "+a"(result) : "b"(fd), "c"(0), "d"(0), "D"(fd) : "memory");
        _exit(result != 0);
    }
    if (wait(&status) > 0 && status == 0)
        return;
#endif
    fputs("this machine runs no 32-bit calls of x86\n", stderr);
    exit(SKIPPED);
}

/* A server. It has a file open, a second thread and a child, and each of the three writes to the
 * file as often as a line of the input says. */

static int served_fd;

static void write_often(long count, off_t offset)
{
    while (count-- > 0)
        QUIET(pwrite(served_fd, data, 1, offset));
}

static void *serve(void *socket)
{
    long order[2];

    while (read(*(int *)socket, order, sizeof order) == sizeof order) {
        write_often(order[0], order[1]);
        QUIET(write(*(int *)socket, "", 1));
    }
    return NULL;
}

static void server(void)
{
    int helpers[2][2];
    pthread_t thread;
    char line[32];

    served_fd = QUIET(open("served", O_WRONLY | O_CREAT, 0600));
    for (int i = 0; i < 2; i++)
        QUIET(socketpair(AF_UNIX, SOCK_STREAM, 0, helpers[i]));
    if (fork() == 0) {
        close(helpers[0][0]);
        _exit(serve(&helpers[0][1]) != NULL);
    }
    pthread_create(&thread, NULL, serve, &helpers[1][1]);
    for (int done = 0; printf("done %d\n", done), fflush(stdout), fgets(line, sizeof line, stdin);
         done++) {
        long count = strtol(line, NULL, 10);

        write_often(count, 0);
        for (long i = 0; i < 2; i++) {
            QUIET(write(helpers[i][0], (long[]){ count, i + 1 }, 2 * sizeof(long)));
            QUIET(read(helpers[i][0], line, 1));
        }
    }
}

int main(int count, char *words[])
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scripts[] = {
        { "files", files },
        { "no-storage", no_storage },
        { "aio", aio },
        { "uring", uring },
        { "uring-polled", uring_polled },
        { "uring-by-name", uring_by_name },
        { "uring-without-completion", uring_without_completion },
        { "32-bit", call_32_bit },
        { "server", server },
    };

    for (size_t i = 0; i < sizeof data; i++)
        data[i] = "SECRET"[i % 6];
    for (size_t i = 0; count == 2 && i < sizeof scripts / sizeof *scripts; i++) {
        if (strcmp(words[1], scripts[i].name) == 0) {
            scripts[i].run();
            return 0;
        }
    }
    return 2;
}
