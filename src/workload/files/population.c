#include "workload/files/population.h"

#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/noise.h"
#include "base/units.h"

/* An entry's state: its type, these, and the number of shared claims. A name that holds something
 * foreign has no type, and so suits no pick. */
enum {
    TYPE_MASK = HOLDS_NOTHING | HOLDS_FILE | HOLDS_DIRECTORY,
    WRITTEN = 1 << 3,
    ALONE = 1 << 4,
    DOUBT_SHIFT = 5, /* of the two bits of enum entry_doubt */
    NAME_IN_DOUBT = DOUBT_OF_NAME << DOUBT_SHIFT,
    DATA_IN_DOUBT = DOUBT_OF_DATA << DOUBT_SHIFT,
    ONE_SHARER = 1 << 7,
};

enum { OPEN_WRITES_BITS = 16, OPEN_WRITES_MASK = (1 << OPEN_WRITES_BITS) - 1 };

/* After so many picks that did not suit, a search is the quicker way. */
enum { BLIND_TRIES = 32 };

/* The parts of a population's memory, in bytes. */
struct sizes {
    uint64_t entries, taken_names, cursors, stamps, units;
};

static struct sizes sizes_for(const struct set_spec *set, uint64_t count, uint64_t unit_bytes,
                              bool verifies)
{
    uint64_t stamped = verifies && !set->from_path ? count : 0;
    uint64_t sectors = stamps_room_bytes(set, unit_bytes) / NOISE_SECTOR_BYTES;

    return (struct sizes){ count * sizeof(struct file_entry),
                           divide_up(count, 64) * sizeof(uint64_t),
                           set->keep_open ? count * sizeof(uint64_t) : 0,
                           stamped * sizeof(struct file_stamps),
                           multiply_capped(stamped, sectors * sizeof(uint64_t)) };
}

uint64_t population_bytes(const struct set_spec *set, uint64_t count, uint64_t unit_bytes,
                          bool verifies)
{
    struct sizes sizes = sizes_for(set, count, unit_bytes, verifies);

    return add_capped(sizes.entries + sizes.taken_names + sizes.cursors + sizes.stamps,
                      sizes.units);
}

static void *carve(char **memory, uint64_t bytes)
{
    *memory += bytes;
    return bytes > 0 ? *memory - bytes : NULL;
}

static void mark_taken(struct population *population, uint32_t index, bool taken)
{
    uint32_t place = index - population->first;
    uint64_t bit = UINT64_C(1) << place % 64;

    if (taken)
        atomic_fetch_or_explicit(&population->taken_names[place / 64], bit, memory_order_relaxed);
    else
        atomic_fetch_and_explicit(&population->taken_names[place / 64], ~bit, memory_order_relaxed);
}

static void fill_entries(struct population *population, _Atomic uint64_t *units)
{
    const struct file_set *set = population->set;
    uint64_t room_bytes = stamps_room_bytes(set->spec, set->unit_bytes);

    for (uint32_t i = 0, index = population->first; i < population->count; i++, index++) {
        struct file_entry *entry = &population->entries[i];
        bool present = set_starts_with(set, index);

        atomic_init(&entry->state, !present                       ? HOLDS_NOTHING
                                   : set->spec->holds_directories ? HOLDS_DIRECTORY
                                                                  : HOLDS_FILE);
        if (population->stamps)
            population->stamps[i] =
                (struct file_stamps){ .room_bytes = room_bytes,
                                      .units = units ? units + i * (room_bytes / NOISE_SECTOR_BYTES)
                                                     : NULL };
        if (!present)
            continue;
        mark_taken(population, index, true);
        entry_set_size(entry, set->spec->holds_directories ? 0 : set_size_of(set, index));
        if (population->stamps)
            stamps_renew(&population->stamps[i], stamps_base(set->stamp_key, index));
        population->start_files++;
        population->start_bytes += atomic_load(&entry->size_bytes);
    }
}

static void leave_out_foreign(struct population *population)
{
    for (size_t i = 0; i < population->set->foreign_count; i++) {
        uint32_t index = population->set->foreign[i];

        if (index - population->first >= population->count)
            continue;

        struct file_entry *entry = population_entry(population, index);
        population->start_files -=
            (atomic_exchange(&entry->state, 0) & ~(uint32_t)HOLDS_NOTHING) != 0;
        population->start_bytes -= atomic_exchange(&entry->size_bytes, 0);
    }
}

/* The percentage of names that passes go over. If none is of the sort at the start, other scenarios
 * must supply them, anywhere. */
static uint32_t pass_percent(const struct population *population, bool of_free_names)
{
    uint32_t existing = population->set->given ? 100 : population->set->spec->existing_percent;
    uint32_t percent = of_free_names ? 100 - existing : existing;

    return percent > 0 ? percent : 100;
}

/* This and the next undo the spread of set_starts_with. */
uint32_t population_pass_length(const struct population *population, const struct share *share,
                                bool of_free_names)
{
    uint64_t hundredths = (uint64_t)share->count * pass_percent(population, of_free_names);

    return (uint32_t)(of_free_names ? hundredths / 100 : divide_up(hundredths, 100));
}

static uint32_t index_at(const struct population *population, const struct share *share,
                         bool of_free_names, uint64_t place)
{
    uint64_t percent = pass_percent(population, of_free_names);

    return share->first + (uint32_t)(of_free_names ? divide_up((place + 1) * 100, percent) - 1
                                                   : place * 100 / percent);
}

static void deal_shares(struct population *population)
{
    const struct file_set *set = population->set;

    population->shares = memory_zeroed(set->own_shares, sizeof *population->shares);
    for (uint32_t i = 0; i < set->own_shares; i++) {
        struct share *share = &population->shares[i];

        share->first = set_share_start(set, set->first_share + i);
        share->count = set_share_start(set, set->first_share + i + 1) - share->first;
        if (set->spec->zipf_exponent > 0)
            share->zipf = zipf_over(set->spec->uses & SET_ADDED_TO
                                        ? share->count
                                        : population_pass_length(population, share, false),
                                    set->spec->zipf_exponent);
    }
}

bool population_init(struct population *population, const struct file_set *set, bool verifies,
                     uint64_t order_key, uint64_t hot_key, struct error *err)
{
    const struct set_spec *spec = set->spec;
    struct index_range own = set_own_files(set);
    uint32_t first = own.first, count = own.end - own.first;
    struct sizes sizes = sizes_for(spec, count, set->unit_bytes, verifies);
    uint64_t bytes = population_bytes(spec, count, set->unit_bytes, verifies);

    *population = (struct population){
        .set = set,
        .first = first,
        .count = count,
        .first_leaf = set_leaf_of(set, first),
        .needs_claims = spec->uses & (SET_ADDED_TO | SET_REMOVED_FROM | SET_TRUNCATED),
        .order_key = order_key,
        .hot_key = hot_key,
    };
    if (!region_map(&population->memory, bytes, 0))
        return error_system(err, errno, "cannot allocate %s to keep track of the set %s",
                            units_size(bytes).text, spec->name);

    char *memory = population->memory.start;
    population->entries = carve(&memory, sizes.entries);
    population->taken_names = carve(&memory, sizes.taken_names);
    population->cursors = carve(&memory, sizes.cursors);
    population->stamps = carve(&memory, sizes.stamps);
    fill_entries(population, carve(&memory, sizes.units));
    set_name(set, first, population->some_name);
    leave_out_foreign(population);
    deal_shares(population);
    population->all_suit = !population->needs_claims && population->start_files == count;
    return true;
}

void population_free(struct population *population)
{
    region_unmap(&population->memory);
    free(population->shares);
}

/* ---- Claims ---- */

enum claim population_claim(struct population *population, uint32_t index, struct wish wish)
{
    if (population->all_suit)
        return CLAIM_MADE;

    _Atomic uint32_t *state = &population_entry(population, index)->state;
    uint32_t seen = atomic_load_explicit(state, memory_order_relaxed);

    do {
        if (seen & ALONE || (wish.alone && seen >= ONE_SHARER))
            return CLAIM_BUSY;
        if (!(seen & wish.types))
            return CLAIM_UNSUITED;
    } while (population->needs_claims &&
             !atomic_compare_exchange_weak(state, &seen, seen + (wish.alone ? ALONE : ONE_SHARER)));
    return CLAIM_MADE;
}

void population_release(struct population *population, uint32_t index)
{
    if (!population->needs_claims)
        return;

    _Atomic uint32_t *state = &population_entry(population, index)->state;
    uint32_t seen = atomic_load_explicit(state, memory_order_relaxed);

    if (seen & ALONE)
        atomic_store_explicit(state, seen - ALONE, memory_order_release);
    else
        atomic_fetch_sub(state, ONE_SHARER);
}

/* Claims the first that suits, from one index to before another. */
static bool search_between(struct population *population, uint32_t from, uint32_t to,
                           struct wish wish, uint32_t *index)
{
    uint64_t flip = wish.types == HOLDS_NOTHING ? UINT64_MAX : 0;

    for (uint32_t place = from - population->first; place < to - population->first;) {
        uint64_t ahead =
            (atomic_load_explicit(&population->taken_names[place / 64], memory_order_relaxed) ^
             flip) >>
            place % 64;

        if (!(ahead & 1)) {
            place += ahead ? (uint32_t)__builtin_ctzll(ahead) : 64 - place % 64;
            continue;
        }
        *index = population->first + place++;
        if (population_claim(population, *index, wish) == CLAIM_MADE)
            return true;
    }
    return false;
}

static bool search(struct population *population, const struct share *share, struct wish wish,
                   struct rng *rng, uint32_t *index)
{
    uint32_t start = share->first + (uint32_t)rng_below(rng, share->count);

    return search_between(population, start, share->first + share->count, wish, index) ||
           search_between(population, share->first, start, wish, index);
}

static uint32_t place_in_pass(const struct population *population, uint64_t turn, uint32_t length)
{
    if (population->set->spec->order == PICK_SEQUENTIAL)
        return (uint32_t)(turn % length);
    return (uint32_t)shuffle_index(turn % length, length,
                                   rng_derive(population->order_key, turn / length));
}

/* A name that does not suit loses its turn. */
static bool pick_in_turn(struct population *population, struct share *share, struct wish wish,
                         struct rng *rng, uint32_t *index)
{
    _Atomic uint64_t *next = wish.types == HOLDS_NOTHING ? &share->next_free : &share->next_present;

    for (uint64_t tries = 1; tries <= 2 * (uint64_t)share->count; tries++) {
        uint64_t turn = atomic_fetch_add_explicit(next, 1, memory_order_relaxed);

        *index = share->first + place_in_pass(population, turn, share->count);
        if (population_claim(population, *index, wish) == CLAIM_MADE)
            return true;
        if (tries != BLIND_TRIES)
            continue;
        /* No pass is spent on a set that has nothing to give. */
        if (!search(population, share, wish, rng, index))
            return false;
        population_release(population, *index);
    }
    return search(population, share, wish, rng, index);
}

/* The files that exist at the start are the most popular, so that the law holds among them. */
static uint32_t draw_by_popularity(const struct population *population, const struct share *share,
                                   struct rng *rng)
{
    uint64_t rank = zipf_draw(&share->zipf, rng);
    uint32_t present = population_pass_length(population, share, false);

    if (rank < present)
        return index_at(population, share, false,
                        shuffle_index(rank, present, population->hot_key));
    return index_at(population, share, true,
                    shuffle_index(rank - present, share->count - present, population->hot_key));
}

bool population_pick(struct population *population, struct share *share, struct wish wish,
                     struct rng *rng, uint32_t *index)
{
    bool skewed = share->zipf.count > 0 && wish.types != HOLDS_NOTHING;

    if (!skewed && population->set->spec->order != PICK_RANDOM)
        return pick_in_turn(population, share, wish, rng, index);
    for (int tries = 0; tries < BLIND_TRIES; tries++) {
        *index = skewed ? draw_by_popularity(population, share, rng)
                        : share->first + (uint32_t)rng_below(rng, share->count);
        if (population_claim(population, *index, wish) == CLAIM_MADE)
            return true;
    }
    return search(population, share, wish, rng, index);
}

uint32_t population_pass_index(const struct population *population, const struct share *share,
                               bool of_free_names, uint64_t turn)
{
    uint32_t length = population_pass_length(population, share, of_free_names);

    return index_at(population, share, of_free_names, place_in_pass(population, turn, length));
}

/* ---- Changes ---- */

void entry_set_size(struct file_entry *entry, uint64_t size_bytes)
{
    atomic_store_explicit(&entry->size_bytes, size_bytes, memory_order_relaxed);
    atomic_store_explicit(&entry->growth, size_bytes << OPEN_WRITES_BITS, memory_order_relaxed);
}

void population_set_type(struct population *population, uint32_t index, enum entry_type type)
{
    struct file_entry *entry = population_entry(population, index);

    /* A deleted file can still be read through its descriptor. */
    uint32_t kept = type == HOLDS_NOTHING ? atomic_load(&entry->state) & DATA_IN_DOUBT : 0;

    atomic_store_explicit(&entry->state, ALONE | type | kept, memory_order_relaxed);
    mark_taken(population, index, type != HOLDS_NOTHING);
    if (type != HOLDS_NOTHING)
        entry_set_size(entry, 0);
}

void population_move(struct population *from, uint32_t from_index, struct population *to,
                     uint32_t to_index)
{
    struct file_entry *old = population_entry(from, from_index),
                      *new = population_entry(to, to_index);

    atomic_store(&new->state, atomic_load(&old->state) & ~(uint32_t)NAME_IN_DOUBT);
    entry_set_size(new, atomic_load(&old->size_bytes));
    mark_taken(to, to_index, true);
    population_set_type(from, from_index, HOLDS_NOTHING);
    if (from->stamps) {
        struct file_stamps spare = *population_stamps(to, to_index);

        *population_stamps(to, to_index) = *population_stamps(from, from_index);
        *population_stamps(from, from_index) = spare;
    }
}

bool entry_exists(const struct file_entry *entry)
{
    return !(atomic_load(&entry->state) & HOLDS_NOTHING);
}

uint64_t entry_begin_append(struct file_entry *entry, uint64_t bytes)
{
    return atomic_fetch_add(&entry->growth, bytes << OPEN_WRITES_BITS | 1) >> OPEN_WRITES_BITS;
}

void entry_begin_growth(struct file_entry *entry, uint64_t end_offset)
{
    uint64_t seen = atomic_load(&entry->growth);

    while (!atomic_compare_exchange_weak(
        &entry->growth, &seen,
        max_u64(seen, end_offset << OPEN_WRITES_BITS | (seen & OPEN_WRITES_MASK)) + 1))
        continue;
}

/* Appends end in any order, so the size moves only when none is open: no read then meets a gap. */
void entry_end_growth(struct file_entry *entry)
{
    uint64_t growth = atomic_fetch_sub(&entry->growth, 1);
    uint64_t end_offset = growth >> OPEN_WRITES_BITS, seen = atomic_load(&entry->size_bytes);

    while ((growth & OPEN_WRITES_MASK) == 1 && seen < end_offset &&
           !atomic_compare_exchange_weak(&entry->size_bytes, &seen, end_offset))
        continue;
}

void entry_mark_written(struct file_entry *entry)
{
    atomic_fetch_or(&entry->state, WRITTEN);
}

bool entry_is_written_file(const struct file_entry *entry)
{
    return (atomic_load(&entry->state) & (WRITTEN | TYPE_MASK | DATA_IN_DOUBT)) ==
           (WRITTEN | HOLDS_FILE);
}

/* ---- After an error ---- */

void entry_doubt(struct file_entry *entry, enum entry_doubt doubt)
{
    atomic_fetch_or(&entry->state, (uint32_t)doubt << DOUBT_SHIFT);
}

bool entry_is_in_doubt(const struct file_entry *entry, enum entry_doubt doubt)
{
    return atomic_load(&entry->state) >> DOUBT_SHIFT & doubt;
}

void entry_give_up(struct file_entry *entry)
{
    atomic_fetch_and(&entry->state, ~(uint32_t)TYPE_MASK);
}
