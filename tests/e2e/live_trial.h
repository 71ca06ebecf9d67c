/* Questions about a file of JSON lines, as jq's expressions over the array of its rows. Each skips
 * the test without jq. */
#pragma once
#include <stdbool.h>

/* False too while the file is missing or empty. */
bool rows_hold(const char *path, const char *condition);
void assert_rows(const char *path, const char *condition);
double rows_number(const char *path, const char *expression);

/* The measured rows of each run and target sum to its figures in the result. */
void assert_adds_up(const char *xml, const char *path);
