#include "fit/model.h"

#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"

bool model_is_enough(const struct model *model, const struct op_sum *sum, double count)
{
    return count >= model->least_count ||
           sum->busy_ns * count > 0.1 * family_busy_ns(&model->study->total) * sum->count;
}

bool model_needs(const struct model *model, enum fit_op op)
{
    const struct family *total = &model->study->total;
    const struct op_sum *sum = &total->ops[op];
    double all_bytes = total->ops[FIT_READ].bytes + total->ops[FIT_WRITE].bytes;

    return sum->count > 0 && op != FIT_CLOSE && model_is_enough(model, sum, sum->count) &&
           (op == FIT_FLUSH || op == FIT_DURABLE || sum->count >= 0.002 * family_ops(total) ||
            sum->busy_ns > 0.01 * family_busy_ns(total) ||
            (op < FIT_SIZED_OPS && sum->bytes > 0.01 * all_bytes));
}

double model_share(const struct model *model, enum fit_op op, double count, double bytes)
{
    const struct op_sum *sum = &model->study->total.ops[op];

    if (!model_needs(model, op))
        return 0;
    return fmax(count / sum->count, op < FIT_SIZED_OPS ? bytes / fmax(sum->bytes, 1) : 0);
}

void model_add_load(const struct model *model, struct model_target *target, size_t role,
                    enum fit_op op, struct op_load load)
{
    const struct op_sum *sum = &model->study->roles[role].counts.ops[op];

    target->loads[op].count += load.count;
    target->loads[op].bytes += load.bytes;
    target->loads[op].in_sequence += load.in_sequence;
    if (sum->count > 0)
        target->busy_ns += sum->busy_ns * fmin(load.count / sum->count, 1);
}

struct op_load model_load(const struct model *model, enum fit_op op)
{
    struct op_load load = { 0 };

    for (size_t i = 0; i < model->target_count; i++) {
        load.count += model->targets[i].loads[op].count;
        load.bytes += model->targets[i].loads[op].bytes;
        load.in_sequence += model->targets[i].loads[op].in_sequence;
    }
    return load;
}

static bool is_taken(const struct model *model, const char *name)
{
    bool taken = false;

    for (size_t i = 0; i < model->target_count; i++) {
        const struct model_files *files = &model->targets[i].files;

        taken |= strcmp(model->targets[i].name, name) == 0;
        for (size_t j = 0; j < files->set_count; j++)
            taken |= strcmp(files->sets[j].name, name) == 0;
        for (size_t j = 0; j < files->scenario_count; j++)
            taken |= strcmp(files->scenarios[j].name, name) == 0;
    }
    return taken;
}

void model_name(const struct model *model, char name[MODEL_NAME_BYTES], const char *word,
                const char *suffix)
{
    char *tried = text_copy(word);

    for (unsigned number = *suffix ? 1 : 2; is_taken(model, tried); number++) {
        free(tried);
        tried = number == 1 ? text_format("%s%s", word, suffix)
                            : text_format("%s%s-%u", word, suffix, number);
    }
    snprintf(name, MODEL_NAME_BYTES, "%s", tried);
    free(tried);
}

struct size_range model_size_range(const struct size_mix *sizes, size_t number)
{
    const struct size_class *class = &sizes->classes[number];
    uint64_t mean = (uint64_t)fmin(round(class->bytes / class->count), 0x1p44);
    uint64_t reach =
        min_u64(counter_change(class->least_bytes, mean), counter_change(mean, class->most_bytes));

    return (struct size_range){ mean - reach, mean + reach,
                                (uint32_t)round(1000 * class->count / size_mix_count(sizes)) };
}

void model_free(struct model *model)
{
    for (size_t i = 0; i < model->target_count; i++) {
        struct model_files *files = &model->targets[i].files;

        for (size_t j = 0; j < files->scenario_count; j++)
            free(files->scenarios[j].steps);
        free(files->scenarios);
        free(files->sets);
    }
    free(model->targets);
    *model = (struct model){ 0 };
}
