/* Every digit that a report shows is a true one, however small the figure. */
#include "support/shell.h"

#define WINDOWS "\"$SOURCE_ROOT/tests/fixtures/windows-result.xml\""

/* 4 I/Os of 512 bytes in 6 s. */
TEST(a_slow_windows_run_keeps_its_digits)
{
    shell_ok("echo '<Results><TimeSpan><TestTimeSeconds>6.00</TestTimeSeconds><Thread><Target>"
             "<Path>a</Path><BytesCount>2048</BytesCount><IOCount>4</IOCount>"
             "</Target></Thread></TimeSpan></Results>' >r.xml");

    assert_contains(shell_ok("diskspd --report r.xml -Rsummary").out, "0.667 IOPS and 341 B/s");
}

static const struct {
    const char *ms, *cell;
} thread_means[] = { { "0.000", ">under 1 µs<" }, { "0.002", ">2 µs<" }, { "1.250", ">1.25 ms<" } };

TEST_EACH(a_threads_latency_has_no_more_digits_than_were_stored, thread_means)
{
    shell_ok("sed -E 's/(<Average(Read|Write)LatencyMilliseconds>)[0-9.]+/\\1%s/' " WINDOWS
             " >r.xml",
             thread_means[_i].ms);

    assert_contains(shell_ok("diskspd --report r.xml -Rhtml").out, thread_means[_i].cell);
}
