#include "workload/files/stamps.h"

#include "base/noise.h"
#include "base/rng.h"

/* To a ledger, what is written only once is the work of an earlier process under the same tag. */
enum { WRITTEN_ONCE, WRITTEN_IN_ROOM };

uint64_t stamps_room_bytes(const struct set_spec *set, uint64_t unit_bytes)
{
    return set->uses & SET_OVERWRITTEN ? round_up(max_u64(set->most_bytes, 1), unit_bytes) : 0;
}

uint64_t stamps_base(uint64_t key, uint64_t number)
{
    return round_down(rng_derive(key, number) >> 2, NOISE_SECTOR_BYTES);
}

static struct ledger room_of(const struct file_stamps *file)
{
    return (struct ledger){ .start_offset = file->base,
                            .length_bytes = file->room_bytes,
                            .unit_bytes = NOISE_SECTOR_BYTES,
                            .writer = WRITTEN_IN_ROOM,
                            .units = file->units };
}

static size_t bytes_in_room(const struct file_stamps *file, uint64_t offset, size_t bytes)
{
    return min_u64(bytes, file->room_bytes - min_u64(offset, file->room_bytes));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the ledger changes its unit */
static struct ledger single_unit(uint64_t start, size_t bytes, uint64_t writer,
                                 _Atomic uint64_t *unit)
{
    return (struct ledger){ start, bytes, .unit_bytes = bytes, .writer = writer, .units = unit };
}

void stamps_put_prepared(const struct file_set *set, uint32_t index, char *data, uint64_t offset,
                         size_t bytes)
{
    stamps_begin_write(&(struct file_stamps){ .base = stamps_base(set->stamp_key, index) }, data,
                       offset, bytes);
}

void stamps_renew(struct file_stamps *file, uint64_t base)
{
    file->base = base;

    struct ledger room = room_of(file);
    ledger_inherit(&room);
}

void stamps_begin_write(const struct file_stamps *file, char *data, uint64_t offset, size_t bytes)
{
    size_t inside = bytes_in_room(file, offset, bytes);
    _Atomic uint64_t unit = 0;
    struct ledger room = room_of(file);
    struct ledger rest =
        single_unit(file->base + offset + inside, bytes - inside, WRITTEN_ONCE, &unit);

    if (inside > 0)
        ledger_begin_write(&room, data, file->base + offset, inside);
    if (inside < bytes)
        ledger_begin_write(&rest, data + inside, rest.start_offset, rest.length_bytes);
}

void stamps_end_write(const struct file_stamps *file, const char *data, uint64_t offset,
                      size_t bytes, bool whole)
{
    size_t inside = bytes_in_room(file, offset, bytes);
    struct ledger room = room_of(file);

    if (inside > 0)
        ledger_end_write(&room, data, file->base + offset, inside, whole);
}

uint64_t stamps_begin_read(const struct file_stamps *file, uint64_t offset, size_t bytes)
{
    size_t inside = bytes_in_room(file, offset, bytes);
    struct ledger room = room_of(file);

    return inside > 0 ? ledger_begin_read(&room, file->base + offset, inside) : 0;
}

struct verify_result stamps_end_read(const struct file_stamps *file, const char *data,
                                     uint64_t offset, size_t bytes, uint64_t token)
{
    size_t inside = bytes_in_room(file, offset, bytes);
    _Atomic uint64_t unit = 0;
    struct ledger room = room_of(file);
    struct ledger rest =
        single_unit(file->base + offset + inside, bytes - inside, WRITTEN_IN_ROOM, &unit);
    struct verify_result found = { 0 };

    if (inside > 0)
        found = ledger_end_read(&room, data, file->base + offset, inside, token);
    if (inside < bytes && found.kind == MISMATCH_NONE) {
        uint64_t verified_bytes = found.verified_bytes;

        ledger_inherit(&rest);
        found = ledger_end_read(&rest, data + inside, rest.start_offset, rest.length_bytes, 0);
        found.verified_bytes += verified_bytes;
    }
    found.offset -= file->base;
    found.stamped_offset -= file->base;
    return found;
}
