/* File sets and scenarios as a profile states them, and as keys, bases and defaults change them. */
#include <unistd.h>

#include "profile/points.h"
#include "unit/profile/file_targets.h"

static const char mail[] = DAY("", MAIL);

static const struct profile *every_step(const char *arguments)
{
    return accepted(load_line("-X%s a b %s", source_path("tests/fuzz/scenarios.xml"), arguments));
}

TEST(every_attribute_reaches_the_spec)
{
    const struct target_spec *target = every_step("")->spans->targets;
    const struct set_spec *box = target->files.sets, *index = box + 1, *own = box + 2;
    const struct step_spec *save = target->files.scenarios[0].steps;
    const struct step_spec *import = target->files.scenarios[1].steps;
    const struct step_spec *browse = target->files.scenarios[2].steps;

    ck_assert(target->access.drop_cache && target->place.remove_after);
    ck_assert(box->count == 1000 && box->existing_percent == 50 && box->per_directory == 20);
    ck_assert(box->is_private && box->order == PICK_SHUFFLED && box->size_count == 2);
    ck_assert(box->sizes[0].least_bytes == 4 * KIB && box->sizes[0].most_bytes == 64 * KIB);
    ck_assert(box->sizes[1].least_bytes == MIB && box->sizes[1].most_bytes == MIB);
    ck_assert(box->sizes[0].weight == 3 && box->sizes[1].weight == 1);
    ck_assert(index->keep_open && index->existing_percent == 100 && index->per_directory == 1000);
    ck_assert_str_eq(index->in_path, "b");
    ck_assert_str_eq(own->from_below, "train");
    ck_assert_double_eq_tol(own->zipf_exponent, 1.1, 1e-9);

    ck_assert(target->files.scenarios[0].weight == 2 && target->files.scenarios[1].weight == 1);
    ck_assert(save[1].block_bytes == 8 * KIB && !save[1].has_bytes && save[2].flush == FLUSH_DATA);
    ck_assert(save[3].set == 1 && save[3].at == AT_RANDOM && save[3].repeat == 2);
    ck_assert(save[4].think_ns == 1500000 && save[5].pick == save[0].pick && save[6].to_set == 0);
    ck_assert(import[1].at == AT_END && import[1].bytes.most_bytes == 2 * KIB);
    ck_assert(import[2].method == COPY_KERNEL && import[3].bytes.least_bytes == KIB);
    ck_assert(browse[0].stats_entries && browse[1].missing);
}

TEST(printing_keeps_the_order_of_steps)
{
    static const enum step_kind order[] = { DO_CREATE, DO_WRITE, DO_FLUSH,  DO_WRITE,
                                            DO_THINK,  DO_CLOSE, DO_RENAME, DO_FLUSH_DIRECTORY };
    const struct profile *first = every_step("");
    const struct profile *again = accepted(load_xml(first->text, ""));
    const struct scenario_spec *save = again->spans->targets->files.scenarios;

    ck_assert_str_eq(again->text, first->text);
    ck_assert_uint_eq(again->hash, first->hash);
    ck_assert_uint_eq(save->step_count, COUNT_OF(order));
    for (size_t i = 0; i < COUNT_OF(order); i++)
        ck_assert_int_eq(save->steps[i].kind, order[i]);
}

TEST(the_hash_follows_the_order_of_steps_and_not_their_spelling)
{
    uint64_t hash =
        accepted(load_files(BOX, SCENARIO("s", "<Stat Set='box'/><Touch/><List/>"), ""))->hash;

    ck_assert_uint_ne(
        accepted(load_files(BOX, SCENARIO("s", "<Stat Set='box'/><List/><Touch/>"), ""))->hash,
        hash);
    ck_assert_uint_eq(
        accepted(
            load_files(SET("box", "Size='4096..64KiB' Existing='50' Count='0.1k' Order='random'"),
                       SCENARIO("s", "<Stat Repeat='1' Set='box'/><Touch/><List/>"), ""))
            ->hash,
        hash);
}

static const struct {
    const char *sets, *scenarios, *message;
} misshapen[] = {
    { SET("box", ""), LOOK, "p.xml:2: the set box needs a Count" },
    { BOX BOX, LOOK, "also that of the FileSet" },
    { BOX, LOOK LOOK, "also that of the Scenario" },
    { SET("box", "Count='1' Size='2K..1K'"), LOOK, "from the smaller to the larger" },
    { SET("box", "Count='1' Zipf='1' Order='shuffled'"), LOOK, "both Zipf and an Order" },
    { "<FileSet Name='box' Count='1' Size='1'><Size>2</Size></FileSet>", LOOK, "keep one" },
    { SET("box", "From='a' Size='1'"), LOOK, "both From and Size" },
    { SET("box", "From='a' Existing='5'"), LOOK, "both From and Existing" },
    { SET("box", "From='a' In='b'"), LOOK, "both From and In" },
    { SET("box", "From='a' Private='true'"), LOOK, "both From and Private" },
    { SET("../box", "Count='1'"), LOOK, "Name cannot be" },
    { BOX, SCENARIO("stat", "<Stat Set='box'/>"), "p.xml:3: a scenario cannot be named" },
    { BOX, SCENARIO("commit", "<Stat Set='box'/>"), "cannot be named" },
    { BOX, SCENARIO("total", "<Stat Set='box'/>"), "cannot be named" },
    { BOX, SCENARIO("service", "<Stat Set='box'/>"), "reserved" },
    { BOX, SCENARIO("mail", "<Stat Set='box'/>"), "[X20]" },
    { BOX, SCENARIO("s", ""), "p.xml:3: " },
    { BOX, SCENARIO("s", "<Copy Set='box'/>"), "To" },
    { BOX, SCENARIO("s", "<Stat Set='box' Bytes='1'/>"), "Bytes" },
    { BOX, "<Scenario Name='s' Weight='0'><Stat Set='box'/></Scenario>", "nothing to run" },
};

TEST_EACH(a_misshapen_set_or_scenario_is_refused, misshapen)
{
    assert_contains(refusal(load_files(misshapen[_i].sets, misshapen[_i].scenarios, "")),
                    misshapen[_i].message);
}

static const struct {
    const char *arguments, *message;
} refused[] = {
    { "--set ThreadCount=2", "[X19]" },
    { "--set Throughput=5MB/s", "[X19]" },
    { "--set MemoryMappedIo=true", "[X19]" },
    { "--set Name=look --set Count=2", "[X20]" },
    { "--set Verify=true --set deliver.Write.BlockSize=100", "[X12]" },
    { "--set Scenarios=", "no Scenarios" },
    { "--set FileSets=", "no FileSets" },
    { "--set bxo.Count=4", "did you mean box?" },
    { "--set box.Cuont=4", "did you mean Count?" },
    { "--set Existing=4", "as in box.Existing" },
    { "--set fetch.Write.Bytes=4K", "a key adds no step" },
    { "--set night.box.Size=1", "fits no time span or target" },
    { "--vary RequestCount=1,2", "cannot be varied" },
    { "--vary box.Name=a,b", "box.Name" },
    { "--vary box.Existing=50,100", "starts full" },
    { "--vary box.Count=10,20 --vary mail.box.Count=30,40", "box.Count" },
    { "-t4", "use --set ThreadsPerFile=VALUE" },
};

TEST_EACH(an_edit_that_cannot_work_is_refused, refused)
{
    assert_contains(refusal(load_xml(mail, refused[_i].arguments)), refused[_i].message);
}

static const char *const for_blocks[] = { "RequestCount=8", "WriteRatio=30", "FileSize=1G",
                                          "Random=4K",      "FlushEvery=1",  "TrimRatio=5" };

TEST_EACH(a_block_setting_warns_and_changes_nothing, for_blocks)
{
    struct loaded loaded = load_files(BOX, LOOK, test_format("--set %s", for_blocks[_i]));

    assert_contains(loaded.warnings, "[W21]");
    ck_assert(!target_changes_data(accepted(loaded)->spans->targets));
    ck_assert_uint_eq(loaded.profile->hash, accepted(load_files(BOX, LOOK, ""))->hash);
}

static const struct {
    const char *sets, *scenarios, *arguments, *warning;
} idle[] = {
    { BOX SET("spare", "Count='1'"), LOOK, "", "no step uses" },
    { SET("box", "Count='1'"), FETCH, "", "all empty" },
    { BOX, FETCH, "--set WriteThrough=true", "no scenario writes" },
    { BOX, LOOK, "--set Verify=true", "Verify has no effect" },
    { SET("box", "From='a'"), FETCH, "--set Verify=true", "no stamps" },
    { BOX, LOOK, "--set box.Zipf=1 --set Passes=1", "no effect with Passes" },
    { BOX, LOOK, "--set Backend=sync", "plain system calls" },
};

TEST_EACH(a_setting_without_effect_says_so, idle)
{
    struct loaded loaded = load_files(idle[_i].sets, idle[_i].scenarios, idle[_i].arguments);

    accepted(loaded);
    assert_contains(loaded.warnings, idle[_i].warning);
}

TEST(only_a_tree_is_removed_by_default)
{
    static const char both[] = DAY("", MAIL TARGET("disk", IS(Path, "t.dat")));
    struct loaded loaded = load_xml(both, "");
    const struct target_spec *targets = accepted(loaded)->spans->targets;

    ck_assert_str_eq(loaded.warnings, "");
    ck_assert(targets[0].place.remove_after && !targets[1].place.remove_after);
    loaded = load_xml(accepted(load_xml(both, "--set RemoveAfter=false"))->text, "");
    ck_assert(!accepted(loaded)->spans->targets->place.remove_after);
}

static const char *const set_keys[] = { "box", "mail.box", "day.box", "day.mail.box",
                                        "FileSets.FileSet" };

TEST_EACH(a_key_reaches_a_set, set_keys)
{
    expect_flat(load_xml(mail, test_format("--set %s.Count=5k", set_keys[_i])),
                DAY("", FILE_TARGET("mail", SET("box", "Count='5000' Existing='50' Size='4K..64K'"),
                                    DELIVER FETCH LOOK)));
}

TEST(a_key_reaches_one_scenario_and_each_of_its_steps_of_a_kind)
{
    expect_flat(
        load_xml(mail, "--set look.Weight=7 --set deliver.Write.Bytes=8K"),
        DAY("", FILE_TARGET("mail", BOX,
                            SCENARIO("deliver", "<Create Set='box'/><Write Bytes='8K'/>"
                                                "<Flush/><Write Bytes='8K'/>") FETCH
                            "<Scenario Name='look' Weight='7'><Stat Set='box'/></Scenario>")));
}

TEST(a_name_that_is_also_a_targets_means_the_target)
{
    static const char xml[] = DAY("", FILE_TARGET("box", BOX, LOOK));
    struct loaded loaded = load_xml(xml, "--set box.Count=2");

    ck_assert_uint_eq(accepted(loaded)->spans->target_count, 2);
    ck_assert_uint_eq(files_of(loaded)->sets->count, 100);
    assert_contains(loaded.warnings, "[W23]");
    ck_assert_uint_eq(files_of(load_xml(xml, "--set day.box.box.Count=2"))->sets->count, 2);
}

TEST(each_point_has_its_own_sets_and_weights)
{
    const struct profile *profile =
        accepted(load_xml(mail, "--vary box.Size=1K,2K..3K --vary fetch.Weight=0,5"));

    ck_assert_uint_eq(span_point_count(profile->spans), 4);
    for (size_t i = 0; i < 4; i++) {
        struct span_point point;

        profile_point(profile, 0, i, &point);

        const struct files_spec *files = &point.span.targets->files;
        ck_assert_uint_eq(files->sets->sizes->most_bytes, i < 2 ? KIB : 3 * KIB);
        ck_assert_uint_eq(files->scenarios[1].weight, i % 2 * 5);
        ck_assert_uint_eq(files->ops >> OP_READ & 1, i % 2);
        span_point_free(&point);
    }
}

TEST(a_search_can_be_over_the_count_of_a_set)
{
    const struct profile *profile =
        accepted(load_xml(mail, "--vary box.Count=100..1M --require look.p99<1"));
    struct span_point point;
    struct error err;

    ck_assert(profile_probe(profile, 0, 777, &point, &err));
    ck_assert_uint_eq(point.span.targets->files.sets->count, 777);
    span_point_free(&point);
}

TEST(a_profile_is_laid_over_its_base_by_the_names_of_sets_and_scenarios)
{
    write_text("base.xml", mail);
    expect_flat(
        load_xml("<Profile Extends='base.xml'>" SPANS(
                     SPAN("day", "",
                          TARGET("mail", FILES("<FileSet Name='box'><Size>1M</Size></FileSet>" SET(
                                                   "old", "Count='3'"),
                                               "<Scenario Name='look' Weight='2'/>" SCENARIO(
                                                   "fetch", "<List Set='old'/>"))))) "</Profile>",
                 ""),
        DAY("", FILE_TARGET(
                    "mail",
                    "<FileSet Name='box' Count='100' Existing='50'><Size>1M</Size></FileSet>" SET(
                        "old", "Count='3'"),
                    DELIVER SCENARIO("fetch",
                                     "<List Set='old'/>") "<Scenario Name='look' Weight='2'><Stat "
                                                          "Set='box'/></Scenario>")));
}

TEST(defaults_a_count_and_a_selection_give_plain_file_targets)
{
    expect_flat(
        load_xml(
            PROFILE("<Defaults><Target>" IS(Path, "dir")
                        FILES(SET("box", "Count='9' In='v{n}'"), LOOK) "</Target></Defaults>" SPANS(
                            SPAN("day", "", "<Target Name='home' Count='3'/>"))),
            "--skip home2 --set home3.box.Count=4"),
        DAY("", FILE_TARGET("home1", SET("box", "Count='9' In='v1'"), LOOK)
                    FILE_TARGET("home3", SET("box", "Count='4' In='v3'"), LOOK)));
}

#define READER(from) FILE_TARGET("mail", SET("box", "From='" from "'"), FETCH)
#define VARIANT(from)                                                                              \
    "<Variants><Variant Name='v'><Set Key='box.From'>" from "</Set></Variant></Variants>"

static const struct {
    const char *xml, *arguments;
} outside[] = {
    { DAY("", READER("/data")), "" },
    { DAY("", READER("../data")), "" },
    { DAY("", READER("a/../../data")), "" },
    { DAY("", READER("/./data")), "" },
    { DAY("", READER("*1/../data")), "given" },
    { "<Profile Extends='base.xml'/>", "" },
    { PROFILE(
          "<Defaults>" READER("/data") "</Defaults>" SPANS(SPAN("day", "", TARGET("mail", "")))),
      "" },
    { PROFILE(SPANS(SPAN("day", "", READER("a"))) VARIANT("/data")), "--variant v" },
    { PROFILE(SPANS(SPAN("day", "", READER("a"))) VARIANT("/data")), "--vary Variant=v" },
    { DAY("<Experiment><Vary Key='box.From'>a /data</Vary></Experiment>", READER("a")), "" },
    { PROFILE(SPANS(SPAN("day", "", READER("a")) SPAN("night", "", READER("/data")))),
      "--set day.box.From=/data/public" },
};

TEST_EACH(no_file_can_have_a_directory_outside_the_target_read, outside)
{
    write_text("base.xml", DAY("", READER("/data")));
    assert_contains(refusal(load_xml(outside[_i].xml, outside[_i].arguments)), "[X21]");
}

TEST(from_starts_at_the_target_or_at_a_directory_of_the_command_line)
{
    const struct set_spec *set = files_of(load_xml(DAY("", READER("./a//b/")), ""))->sets;

    ck_assert_str_eq(set->from_root, "dir");
    ck_assert_str_eq(set->from_below, "a/b");
    set = files_of(load_xml(DAY("", READER("*1/a")), "/data/"))->sets;
    ck_assert_str_eq(set->from_root, "/data");
    ck_assert_str_eq(set->from_below, "a");
    ck_assert_str_eq(set->from_path, "/data/a");
}

TEST(the_command_line_replaces_generated_files_with_any_directory)
{
    const struct profile *profile = accepted(load_files(BOX, FETCH, "--set box.From=../data"));
    const struct set_spec *set = profile->spans->targets->files.sets;

    ck_assert_str_eq(set->from_root, test_format("%s/../data", (char *)test_keep(getcwd(NULL, 0))));
    ck_assert_uint_eq(set->count, 0);
    /* As a result that is run again, with and without the option. */
    assert_contains(refusal(load_xml(profile->result_text, "")), "[X21]");
    ck_assert_uint_eq(accepted(load_xml(profile->text, "--set box.From=../data"))->hash,
                      profile->hash);
}

TEST(a_directory_of_the_command_line_can_be_numbered_for_each_target)
{
    const struct profile *profile =
        accepted(load_files(BOX, FETCH, "--set Count=2 --set box.From=/data{n}"));

    ck_assert_str_eq(profile->spans->targets[1].files.sets->from_root, "/data2");
}

TEST(another_rank_takes_the_leaders_word_for_from)
{
    const struct profile *leader = accepted(load_files(BOX, FETCH, "--set box.From=/data"));
    struct diagnostics list = { 0 };
    const struct profile *follower = test_keep(profile_read(
        &(struct profile_request){
            .purpose = PURPOSE_RUN, .text = leader->text, .from_leader = true },
        &list));

    ck_assert_ptr_nonnull(follower);
    ck_assert_uint_eq(follower->hash, leader->hash);
    diagnostics_free(&list);
}
