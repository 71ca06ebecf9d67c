/* The harness around Check. A test program is this header and some TEST blocks; `main` comes from
 * the support library:
 *
 *     TEST(sum_is_capped)
 *     {
 *         ck_assert_uint_eq(add_capped(UINT64_MAX, 1), UINT64_MAX);
 *     }
 *
 * Each test is a process of its own, with a minute to finish, and starts in an empty scratch
 * folder. However it ends, the harness then kills the processes it left, unmounts what it mounted
 * there and removes the folder. Nothing that a helper returns needs freeing.
 *
 * A program's arguments select the tests whose names contain them. KEEP_SCRATCH=1 keeps the
 * folders; CK_TIMEOUT_MULTIPLIER stretches the minute. */
#pragma once
#include <check.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"

#define TEST_OF_MINUTES(name, cases, minutes)                                                      \
    static void test_body_##name(int);                                                             \
    __attribute__((constructor)) static void test_entry_##name(void)                               \
    {                                                                                              \
        test_register((TTest){ #name, test_body_##name, __FILE__, __LINE__ }, (int)(cases),        \
                      (minutes));                                                                  \
    }                                                                                              \
    static void test_body_##name(int _i CK_ATTRIBUTE_UNUSED)

/* `cases` separate tests, told apart by the int `_i`, from 0. */
#define TEST_CASES(name, cases) TEST_OF_MINUTES(name, cases, 1)

#define TEST(name) TEST_CASES(name, 1)

/* For what takes most of a minute by design. */
#define TEST_LONG(name) TEST_OF_MINUTES(name, 1, 3)

/* A test for each row of an array: the row is table[_i]. */
#define TEST_EACH(name, table) TEST_CASES(name, COUNT_OF(table))

void test_register(TTest test, int cases, int minutes);

/* Ends the test here. It is counted as skipped, and the reason is printed. */
PRINTF_LIKE(1) _Noreturn void test_skip(const char *format, ...);
void skip_unless_root(void);

/* Keeps an allocation alive until the test ends, out of the leak checker's sight. */
void *test_keep(void *allocation);
PRINTF_LIKE(1) char *test_format(const char *format, ...);

/* Absolute paths of a file in the source tree, in the build folder, and in the scratch folder. */
const char *source_path(const char *relative);
const char *build_path(const char *relative);
const char *scratch_path(const char *relative);

void write_text(const char *path, const char *text);
void write_bytes(const char *path, const void *bytes, size_t count);

/* The whole file, with a NUL after it. `count` may be NULL. */
char *read_bytes(const char *path, size_t *count);
char *read_text(const char *path);

/* Also records the line, so that a failure inside a helper is traced to its caller. */
#define assert_contains(text, part) (mark_point(), expect_part((text), (part), true))
#define assert_lacks(text, part) (mark_point(), expect_part((text), (part), false))
#define assert_between(value, low, high)                                                           \
    (mark_point(), expect_between(#value, (double)(value), (double)(low), (double)(high)))
#define assert_near(value, expected, tolerance)                                                    \
    assert_between(value, (double)(expected) - (double)(tolerance),                                \
                   (double)(expected) + (double)(tolerance))

void expect_part(const char *text, const char *part, bool present);
void expect_between(const char *name, double value, double low, double high);

/* Fails the test at the last line that it passed or marked. For helpers. */
PRINTF_LIKE(1) _Noreturn void test_fail(const char *format, ...);

/* Tests the condition every 5 ms, and fails the test if it is still false after 30 s. */
#define wait_until(condition)                                                                      \
    for (uint64_t wait_began_ns = (mark_point(), clock_now_ns()); !(condition);)                   \
    test_pause(wait_began_ns, #condition)

void test_pause(uint64_t began_ns, const char *condition);
void sleep_ms(unsigned ms);
