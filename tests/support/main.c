/* The `main` of every test program: runs each registered case through Check, in its own folder. */
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/runner.h"
#include "support/test.h"

enum { TIME_LIMIT_S = 60 };
enum ending { PASSED, FAILED, SKIPPED, ENDINGS };

struct entry {
    TTest test;
    int cases, minutes;
};

static struct entry *entries;
static size_t entry_count;
static volatile sig_atomic_t interrupted;
static SRunner *runner; /* static, so that the leak checker in a test's process can reach it */
static pid_t runner_pid;

struct verdict *test_verdict;
char test_scratch[PATH_MAX];

void test_register(TTest test, int cases, int minutes)
{
    *ARRAY_APPEND(entries, entry_count) = (struct entry){ test, cases, minutes };
}

_Noreturn static void give_up(const char *what)
{
    perror(what);
    exit(EXIT_FAILURE);
}

/* Check kills the running test on these signals, then passes them on to here. */
static void note_signal(int number)
{
    interrupted = number;
}

static void enter_scratch(void)
{
    if (getpid() != runner_pid) {
        signal(SIGINT, SIG_DFL);
        signal(SIGTERM, SIG_DFL);
    }
    ck_assert_int_eq(chdir(test_scratch), 0);
}

/* /var/tmp, because /tmp is often in memory. Open to all, for tests that drop their privileges. */
static void make_scratch(void)
{
    const char *parent = getenv("TMPDIR");
    char *pattern = text_format("%s/diskspd-test-XXXXXX", parent ? parent : "/var/tmp");

    if (!mkdtemp(pattern) || chmod(pattern, 0755) != 0 || !realpath(pattern, test_scratch))
        give_up(pattern);
    free(pattern);
}

static enum ending judge(const struct entry *entry, int index)
{
    TestResult **failures = srunner_failures(runner);
    enum ending ending = srunner_ntests_failed(runner) ? FAILED : PASSED;
    char name[256];

    snprintf(name, sizeof name, entry->cases > 1 ? "%s[%d]" : "%s", entry->test.name, index);
    if (test_verdict->skipped) {
        printf("SKIP %s: %s\n", name, test_verdict->text);
        ending = SKIPPED;
    } else if (ending == FAILED) {
        printf("FAIL %s at %s:%d: %s\n", name, tr_lfile(failures[0]), tr_lno(failures[0]),
               test_verdict->text[0] ? test_verdict->text : tr_msg(failures[0]));
    }
    free(failures);
    return ending;
}

static enum ending run_case(const struct entry *entry, int index)
{
    Suite *suite = suite_create(entry->test.file);
    TCase *tcase = tcase_create(entry->test.name);

    tcase_set_timeout(tcase, TIME_LIMIT_S * entry->minutes);
    tcase_add_checked_fixture(tcase, enter_scratch, NULL);
    tcase_add_loop_test(tcase, &entry->test, index, index + 1);
    suite_add_tcase(suite, tcase);
    runner = srunner_create(suite);
    *test_verdict = (struct verdict){ 0 };

    make_scratch();
    srunner_run_all(runner, CK_SILENT);
    enum ending ending = judge(entry, index);

    srunner_free(runner);
    sweep_release(test_scratch);
    if (getenv("KEEP_SCRATCH"))
        printf("kept %s\n", test_scratch);
    else
        sweep_remove(test_scratch);
    fflush(stdout);
    return ending;
}

static bool is_selected(const char *name, char **parts)
{
    if (!*parts)
        return true;
    for (; *parts; parts++)
        if (strstr(name, *parts))
            return true;
    return false;
}

static void set_environment(void)
{
    const char *inherited = getenv("PATH");
    char *path = text_format("%s:%s/tests:%s:/usr/sbin:/sbin", BUILD_ROOT, BUILD_ROOT,
                             inherited ? inherited : "/usr/bin:/bin");

    setenv("PATH", path, 1);
    setenv("SOURCE_ROOT", SOURCE_ROOT, 1);
    setenv("BUILD_ROOT", BUILD_ROOT, 1);
    setenv("TSAN_OPTIONS", "suppressions='" SOURCE_ROOT "/tests/support/tsan.supp'", 0);
    unsetenv("DISKSPD_OVERWRITE");
    free(path);
}

int main(int argc, char **argv)
{
    int counts[ENDINGS] = { 0 };

    (void)argc;
    test_verdict =
        mmap(NULL, sizeof *test_verdict, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (test_verdict == MAP_FAILED)
        give_up("mmap");
    runner_pid = getpid();
    signal(SIGINT, note_signal);
    signal(SIGTERM, note_signal);
    set_environment();
    sweep_prepare();

    for (const struct entry *entry = entries; entry < entries + entry_count; entry++)
        if (is_selected(entry->test.name, argv + 1))
            for (int index = 0; index < entry->cases && !interrupted; index++)
                counts[run_case(entry, index)]++;

    printf("%d passed, %d failed, %d skipped\n", counts[PASSED], counts[FAILED], counts[SKIPPED]);
    if (interrupted)
        return STATUS_SIGNAL + interrupted;
    return counts[FAILED] || counts[PASSED] + counts[SKIPPED] == 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
