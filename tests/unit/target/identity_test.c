/* The parts of a lasting name, in the forms that results and journals have stored. */
#include "support/test.h"
#include "target/identity.h"

static const struct {
    const char *name;
    bool volume, unique_volume, file;
} names[] = {
    { NULL, false, false, false },        { "", false, false, false },
    { "/", false, false, false },         { "4d44-0/", true, false, false },
    { "disk-9f/", true, true, false },    { "ef53-a0/", true, true, false },
    { "ef53-a0/12-0", true, true, true },
};

TEST_EACH(a_name_tells_which_parts_it_has, names)
{
    ck_assert_int_eq(lasting_has_volume(names[_i].name), names[_i].volume);
    ck_assert_int_eq(lasting_has_unique_volume(names[_i].name), names[_i].unique_volume);
    ck_assert_int_eq(lasting_has_file(names[_i].name), names[_i].file);
}

static const struct {
    const char *a, *b;
    bool types, volumes, files;
} pairs[] = {
    { "ef53-a/12-7", "ef53-a/12-7", false, false, false },
    { "ef53-a/12-7", "ef53-a/12-77", false, false, true },
    { "ef53-a/12-7", "ef53-ab/12-7", false, true, false },
    { "ef53-a/12-7", "ef531-a/12-7", true, true, false },
    { "ef53-a/12-7", "disk-a/", true, true, false },
    { "ef53-a/12-7", "ef53-a/", false, false, false },
    { "ef53-a/12-7", "/", false, false, false },
    { "ef53-a/12-7", NULL, false, false, false },
};

TEST_EACH(only_parts_that_both_names_have_can_differ, pairs)
{
    const char *both[] = { pairs[_i].a, pairs[_i].b };

    for (int first = 0; first < 2; first++) {
        const char *a = both[first], *b = both[!first];

        ck_assert_int_eq(lasting_volume_types_differ(a, b), pairs[_i].types);
        ck_assert_int_eq(lasting_volumes_differ(a, b), pairs[_i].volumes);
        ck_assert_int_eq(lasting_files_differ(a, b), pairs[_i].files);
    }
}
