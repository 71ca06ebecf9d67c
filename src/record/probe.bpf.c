/* The recorder's part in the kernel. It uses only tracepoints, since many kernels allow no probes
 * on functions. Of a program's memory it reads names and the structures that describe a call,
 * never a buffer of data. */
#include <linux/aio_abi.h>
#include <linux/bpf.h>
#include <linux/errno.h>
#include <linux/fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/stat.h>
#include <linux/uio.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "record/kernel_types.h"
#include "record/probe.h"

/* The kernel lets only programs under a licence that goes with its own read its memory. */
char licence[] SEC("license") = "Dual MIT/GPL";

enum {
    PATH_BYTES = 4096,
    PART_BYTES = 1024, /* FUSE allows longer names than NAME_MAX */
    TEXT_BYTES = 4 * PATH_BYTES,
    STEPS_AT_A_TIME = 8,
    DENTRY_HEAD_BYTES = 96,
    COPY_WORDS = 256,
    MOST_REQUESTS = 1 << 20, /* in one call of libaio */
    /* As IOSQE_FIXED_FILE and IOSQE_CQE_SKIP_SUCCESS, which a request's flags begin with. */
    URING_FIXED_FILE = 1 << 0,
    URING_SKIPS_COMPLETION = 1 << 6,
};

struct probe_state state;

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct probe_task);
} tasks SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 1 << 16);
    __type(key, __u64);
    __type(value, struct probe_flight);
} flights SEC(".maps");

struct short_name {
    __u64 words[4];
};

/* A record in the making, which is too large for the stack. */
struct draft {
    struct probe_record record;
    char text[TEXT_BYTES + PATH_BYTES];
    __u64 text_bytes;
    bool spoiled;
    /* Where the walk up a path stands. The verifier would follow each step if it could see them. */
    struct mount *mount;
    struct dentry *dentry;
    bool arrived;
    struct super_block *last_storage;
    __u64 file[COPY_WORDS], inode[COPY_WORDS], mount_copy[COPY_WORDS], dentry_copy[COPY_WORDS];
};

/* The kernel never runs a program twice at once on a CPU, but one may interrupt another. */
enum draft_owner { ON_ENTRY, ON_EXIT, ON_COMPLETION, DRAFT_OWNERS };

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, DRAFT_OWNERS);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct draft));
} drafts SEC(".maps");

/* Reading the kernel's memory costs by the call and hardly by the byte. So a structure is copied up
 * to the last of the members that are wanted, and those are then read from the copy. */
#define END(type, member) (bpf_core_field_offset(type, member) + 8)

static __u32 later(__u32 end, __u32 other)
{
    return end > other ? end : other;
}

static void lose(__u64 events)
{
    __sync_fetch_and_add(&state.lost_events, events);
}

static const struct probe_rule *rule_of(__u64 call)
{
    barrier_var(call);
    return &state.rules[call % PROBE_CALLS];
}

static __u64 argument(const struct probe_task *task, __u64 position)
{
    __u64 index = position - ARG1;

    barrier_var(index);
    return index < 6 ? task->args[index] : 0;
}

/* Files */

static struct file *file_of(__u64 fd)
{
    struct fdtable *table = bpf_get_current_task_btf()->files->fdt;
    struct file *file = NULL;

    if ((__u32)fd < table->max_fds)
        bpf_probe_read_kernel(&file, sizeof(void *), table->fd + (__u32)fd);
    return file;
}

static __always_inline bool holds_files(struct super_block *super)
{
    switch (BPF_CORE_READ(super, s_magic)) {
    case ANON_INODE_FS_MAGIC:
    case BINFMTFS_MAGIC:
    case BPF_FS_MAGIC:
    case CGROUP2_SUPER_MAGIC:
    case CGROUP_SUPER_MAGIC:
    case CONFIGFS_MAGIC:
    case DEBUGFS_MAGIC:
    case DEVPTS_SUPER_MAGIC:
    case FUSECTL_MAGIC:
    case HUGETLBFS_MAGIC:
    case MQUEUE_MAGIC:
    case PROC_SUPER_MAGIC:
    case SECURITYFS_MAGIC:
    case SELINUX_MAGIC:
    case SYSFS_MAGIC:
    case TRACEFS_MAGIC:
        return false;
    default: /* A memfd is a regular file on a tmpfs that only the kernel has mounted. */
        return !(BPF_CORE_READ(super, s_flags) & SB_KERNMOUNT);
    }
}

static __noinline bool is_storage(struct file *file)
{
    struct inode *inode = file ? BPF_CORE_READ(file, f_inode) : NULL;
    unsigned mode = inode ? BPF_CORE_READ(inode, i_mode) : 0;

    return S_ISREG(mode) || S_ISDIR(mode) ? holds_files(BPF_CORE_READ(inode, i_sb)) : S_ISBLK(mode);
}

static struct mount *mount_of(struct vfsmount *part)
{
    return (void *)part - bpf_core_field_offset(struct mount, mnt);
}

/* Records */

static struct draft *draft_begin(__u32 owner, const struct probe_task *task, __u8 part)
{
    struct draft *draft = bpf_map_lookup_elem(&drafts, &owner);

    if (!draft)
        return NULL;
    __builtin_memset(&draft->record, 0, sizeof draft->record);
    draft->record.part = part;
    draft->text_bytes = 0;
    draft->spoiled = false;
    if (task) {
        draft->record.began_ns = task->began_ns;
        draft->record.thread = task->thread;
        draft->record.call = (__u16)task->call;
    }
    return draft;
}

/* Waking the recorder would cost the program more than all the rest, so it looks by itself. */
static bool draft_send(struct draft *draft)
{
    __u64 text_bytes = draft->text_bytes;

    if (!draft->spoiled && text_bytes <= TEXT_BYTES &&
        bpf_ringbuf_output(&ring, draft, sizeof draft->record + text_bytes, BPF_RB_NO_WAKEUP) == 0)
        return true;
    lose(1);
    return false;
}

static bool send_end(__u8 part, __u64 id, __u64 began_ns, __u64 ended_ns, __s64 result)
{
    struct probe_record *record =
        bpf_ringbuf_reserve(&ring, __builtin_offsetof(struct probe_record, args), 0);

    if (!record)
        return false;
    record->part = part;
    record->id = id;
    record->began_ns = began_ns;
    record->ended_ns = ended_ns;
    record->result = result;
    bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
    return true;
}

static void enter_mount(struct draft *draft, struct mount *mount)
{
    draft->mount = mount;
    bpf_probe_read_kernel(
        draft->mount_copy,
        later(later(END(struct mount, mnt_parent), END(struct mount, mnt_mountpoint)),
              END(struct mount, mnt.mnt_root)),
        mount);
}

/* True when the walk is over. */
static __always_inline bool step_up(struct draft *draft)
{
    const struct mount *mount = (void *)draft->mount_copy;
    const struct dentry *dentry = (void *)draft->dentry_copy;
    __u64 at = draft->text_bytes;

    if ((__u64)draft->dentry == state.root_dentry && (__u64)draft->mount == state.root_mount)
        return draft->arrived = true;
    if (draft->dentry == mount->mnt.mnt_root) {
        if (mount->mnt_parent == draft->mount)
            return draft->arrived = true;
        draft->dentry = mount->mnt_mountpoint;
        enter_mount(draft, mount->mnt_parent);
        return 0;
    }
    bpf_probe_read_kernel(
        draft->dentry_copy,
        later(later(END(struct dentry, d_parent), END(struct dentry, d_name.name)),
              later(END(struct dentry, d_name.len), DENTRY_HEAD_BYTES)),
        draft->dentry);
    if (dentry->d_parent == draft->dentry)
        return draft->arrived = true;
    if (at > TEXT_BYTES)
        return 1;

    __u64 name_at = (__u64)dentry->d_name.name - (__u64)draft->dentry;
    long bytes = (long)dentry->d_name.len + 1;

    /* A short name is inside its dentry, and so has been copied already. */
    barrier_var(name_at);
    if (name_at <= DENTRY_HEAD_BYTES - sizeof(struct short_name) &&
        bytes <= (long)sizeof(struct short_name))
        *(struct short_name *)(draft->text + at) = *(struct short_name *)((void *)dentry + name_at);
    else
        bytes = bpf_probe_read_kernel_str(draft->text + at, PART_BYTES, dentry->d_name.name);
    if (bytes <= 0)
        return 1;
    draft->text_bytes = at + (__u64)bytes;
    draft->dentry = dentry->d_parent;
    return 0;
}

/* Returning from a function is dear in a kernel that guards against speculation. */
static long walk_up(__u32 turn __attribute__((unused)), struct draft **context)
{
    for (int step = 0; step < STEPS_AT_A_TIME; step++)
        if (step_up(*context))
            return 1;
    return 0;
}

static __always_inline void add_path(struct draft *draft, struct probe_file *out,
                                     struct vfsmount *mount, struct dentry *dentry)
{
    __u64 before = draft->text_bytes;

    enter_mount(draft, mount_of(mount));
    draft->dentry = dentry;
    draft->arrived = false;
    bpf_loop(PATH_BYTES / STEPS_AT_A_TIME, walk_up, &(struct draft *){ draft }, 0);
    draft->spoiled |= !draft->arrived;
    out->path_bytes = (__u16)(draft->text_bytes - before);
}

/* False if it is not on storage. */
static __noinline bool add_file(struct draft *draft, struct probe_file *out, struct file *address)
{
    const struct file *file = (void *)draft->file;
    const struct inode *inode = (void *)draft->inode;

    if (!address)
        return false;
    bpf_probe_read_kernel(
        draft->file,
        later(later(later(END(struct file, f_path.mnt), END(struct file, f_path.dentry)),
                    later(END(struct file, f_inode), END(struct file, f_pos))),
              later(END(struct file, f_flags), END(struct file, f_mode))),
        address);
    bpf_probe_read_kernel(
        draft->inode,
        later(later(END(struct inode, i_mode), END(struct inode, i_sb)), END(struct inode, i_size)),
        file->f_inode);

    __u16 mode = inode->i_mode;

    if (S_ISBLK(mode))
        out->size_bytes = (__u64)BPF_CORE_READ(address, f_mapping, host, i_size);
    else if (S_ISREG(mode) || S_ISDIR(mode))
        out->size_bytes = (__u64)inode->i_size;
    else
        return false;
    if (!S_ISBLK(mode) && inode->i_sb != draft->last_storage) {
        if (!holds_files(inode->i_sb))
            return false;
        draft->last_storage = inode->i_sb;
    }
    out->mode = mode;
    out->position = (__u64)file->f_pos;
    out->open_flags = file->f_flags;
    out->created = (file->f_mode & FMODE_CREATED) != 0;
    add_path(draft, out, file->f_path.mnt, file->f_path.dentry);
    return true;
}

/* The first bytes of a name, as a little-endian number. */
static bool is_in_proc_or_sys(__u64 start)
{
    return (start & 0xffffffffffff) == 0x2f636f72702f || (start & 0xffffffffff) == 0x2f7379732f;
}

/* Called when the call has returned, since the name is in memory by then. False if it is sure not
 * to be on storage. */
static __noinline bool add_name(struct draft *draft, struct probe_file *out, int fd,
                                const char *name)
{
    struct fs_struct *fs = bpf_get_current_task_btf()->fs;
    struct file *file = fd == AT_FDCWD ? NULL : file_of((__u64)fd);
    __u64 start = 0;

    if (name && bpf_probe_read_user_str(&start, sizeof start, name) < 0) {
        draft->spoiled = true;
        return draft->record.result >= 0;
    }
    if (is_in_proc_or_sys(start))
        return false;
    if ((char)start == '\0' && fd != AT_FDCWD)
        return add_file(draft, out, file);
    if ((char)start == '\0' && draft->record.result < 0)
        return false;

    struct vfsmount *root_mount = BPF_CORE_READ(fs, root.mnt);
    struct dentry *root_dentry = BPF_CORE_READ(fs, root.dentry);

    if ((char)start == '/')
        add_path(draft, out, root_mount, root_dentry);
    else if (fd == AT_FDCWD)
        add_path(draft, out, BPF_CORE_READ(fs, pwd.mnt), BPF_CORE_READ(fs, pwd.dentry));
    else if (file)
        add_path(draft, out, BPF_CORE_READ(file, f_path.mnt), BPF_CORE_READ(file, f_path.dentry));
    else
        return false;

    if ((__u64)mount_of(root_mount) != state.root_mount || (__u64)root_dentry != state.root_dentry)
        draft->record.root = (__u64)root_mount ^ (__u64)root_dentry << 16;

    __u64 at = draft->text_bytes;
    long bytes = at > TEXT_BYTES ? -1
                 : name          ? bpf_probe_read_user_str(draft->text + at, PATH_BYTES, name)
                                 : 0;

    if (bytes < 0) {
        draft->spoiled = true;
        return true;
    }
    out->name_bytes = (__u16)bytes;
    draft->text_bytes = at + (__u64)bytes;
    return true;
}

/* Tasks */

/* As the recorder's PID namespace numbers it. */
static __u32 thread_number(struct task_struct *current)
{
    void *number = (void *)BPF_CORE_READ(current, thread_pid) +
                   bpf_core_field_offset(struct pid, numbers) +
                   (__u64)state.pid_level * bpf_core_type_size(struct upid);

    return (__u32)BPF_CORE_READ((struct upid *)number, nr);
}

static struct probe_task *follow(struct task_struct *thread)
{
    struct probe_task *task =
        bpf_task_storage_get(&tasks, thread, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

    if (task)
        task->role = PROBE_FOLLOWED;
    else
        lose(1);
    return task;
}

/* The recorder can mark only a process's first thread, so the others find out here. */
static struct probe_task *followed(struct task_struct *current)
{
    struct probe_task *task = bpf_task_storage_get(&tasks, current, NULL, 0);

    if (!task && current->pid != current->tgid) {
        struct probe_task *first = bpf_task_storage_get(&tasks, current->group_leader, NULL, 0);

        if (first && first->role == PROBE_FOLLOWED)
            task = follow(current);
    }
    if (!task || state.stopped)
        return NULL;
    if (task->role == PROBE_FOLLOWED) {
        if (!task->thread)
            task->thread = thread_number(current);
        return task;
    }
    if (!state.began_ns) {
        struct fs_struct *fs = BPF_CORE_READ(current, fs);

        state.root_mount = (__u64)mount_of(BPF_CORE_READ(fs, root.mnt));
        state.root_dentry = (__u64)BPF_CORE_READ(fs, root.dentry);
        state.pid_level = BPF_CORE_READ(current, thread_pid, level);
        state.began_ns = bpf_ktime_get_ns();
    }
    return NULL;
}

SEC("tp_btf/task_newtask")
int on_new_task(__u64 *context)
{
    if (followed(bpf_get_current_task_btf()))
        follow((struct task_struct *)context[0]);
    return 0;
}

/* libaio has no tracepoints. A request is seen when it is submitted and when it is reaped. */

struct aio_call {
    struct probe_task *task;
    __u64 first, now_ns;
};

/* Some programs fill in one iocb again and again, and tell their requests apart by its data. */
static __u64 aio_id(__u64 address, __u64 data)
{
    __u64 process = bpf_get_current_pid_tgid() >> 32;

    return (address ^ process << 42) * 0x9e3779b97f4a7c15 + data * 0xc2b2ae3d27d4eb4f;
}

static bool read_iocb(const struct probe_task *task, __u64 index, struct iocb *iocb, __u64 *id)
{
    void *address;

    if (bpf_probe_read_user(&address, sizeof address, (void **)task->args[2] + index) != 0 ||
        bpf_probe_read_user(iocb, sizeof *iocb, address) != 0)
        return false;
    *id = aio_id((__u64)address, iocb->aio_data);
    return true;
}

struct vector_sum {
    const struct iovec *vector;
    __u64 *bytes;
};

static long add_segment(__u32 index, struct vector_sum *sum)
{
    struct iovec segment;

    if (bpf_probe_read_user(&segment, sizeof segment, sum->vector + index) != 0)
        return 1;
    *sum->bytes += segment.iov_len;
    return 0;
}

static long submit_aio(__u32 index, struct aio_call *call)
{
    struct iocb iocb;
    __u64 id;

    if (!read_iocb(call->task, index, &iocb, &id))
        return 1;
    call->task->submitted++;
    if (iocb.aio_lio_opcode >= PROBE_FIRST_URING - PROBE_FIRST_AIO)
        return 0;

    __u16 number = PROBE_FIRST_AIO + iocb.aio_lio_opcode;
    __u8 method = rule_of(number)->method;
    struct draft *draft = draft_begin(ON_ENTRY, call->task, PROBE_BEGIN);

    if (method == PROBE_IGNORE || !draft ||
        !add_file(draft, &draft->record.files[0], file_of(iocb.aio_fildes)))
        return 0;

    __u64 *args = draft->record.args;

    draft->record.id = id;
    draft->record.call = number;
    args[REQUEST_OFFSET - ARG1] = (__u64)iocb.aio_offset;
    args[REQUEST_FLAGS - ARG1] = (__u32)iocb.aio_rw_flags;
    if (method == PROBE_AIO_VECTOR)
        bpf_loop(iocb.aio_nbytes < UIO_MAXIOV ? (__u32)iocb.aio_nbytes : UIO_MAXIOV, add_segment,
                 &(struct vector_sum){ (void *)iocb.aio_buf, &args[REQUEST_LENGTH - ARG1] }, 0);
    else
        args[REQUEST_LENGTH - ARG1] = iocb.aio_nbytes;
    draft_send(draft);
    return 0;
}

static long cancel_aio(__u32 index, struct aio_call *call)
{
    struct iocb iocb;
    __u64 id;

    if (read_iocb(call->task, call->first + index, &iocb, &id))
        send_end(PROBE_CANCEL, id, 0, 0, 0);
    return 0;
}

/* If this is lost, the recorder still has the request, and writes it without a duration. */
static long reap_aio(__u32 index, struct aio_call *call)
{
    struct io_event event;

    if (bpf_probe_read_user(&event, sizeof event, (struct io_event *)call->task->args[3] + index))
        return 1;
    send_end(PROBE_END, aio_id(event.obj, event.data), 0, call->now_ns, event.res);
    return 0;
}

static void each_aio(void *visit, struct aio_call call, __s64 count)
{
    if (count > 0)
        bpf_loop(count < MOST_REQUESTS ? (__u32)count : MOST_REQUESTS, visit, &call, 0);
}

/* System calls */

static bool is_x86(void)
{
    return bpf_core_field_exists(((struct pt_regs___x86 *)0)->di);
}

static bool is_32_bit(struct task_struct *current, __s64 call)
{
    if (is_x86())
        return (current->thread_info.status & TS_COMPAT) || (call > 0 && (call & X32_SYSCALL_BIT));
    return current->thread_info.flags & TIF_32BIT_MASK;
}

static void save_arguments(struct probe_task *task, void *registers)
{
    if (is_x86()) {
        struct pt_regs___x86 *x86 = registers;

        task->args[0] = x86->di;
        task->args[1] = x86->si;
        task->args[2] = x86->dx;
        task->args[3] = x86->r10;
        task->args[4] = x86->r8;
        task->args[5] = x86->r9;
    } else {
        bpf_core_read(task->args, sizeof task->args, &((struct pt_regs___arm64 *)registers)->regs);
    }
}

static long find_mapped_file(struct task_struct *current __attribute__((unused)),
                             struct vm_area_struct *area, struct probe_task **context)
{
    struct probe_task *task = *context;

    task->files[0] = (__u64)BPF_CORE_READ(area, vm_file);
    /* The call has three arguments. These two tell the recorder where in the file it acts. */
    task->args[3] = task->args[0] - area->vm_start;
    task->args[4] = area->vm_pgoff;
    return 0;
}

static __u64 close_id(void)
{
    return bpf_get_current_pid_tgid();
}

static bool begin_close(struct probe_task *task)
{
    struct draft *draft = draft_begin(ON_ENTRY, task, PROBE_BEGIN);

    if (!draft || !add_file(draft, &draft->record.files[0], file_of(task->args[0])))
        return false;
    draft->record.id = close_id();
    return draft_send(draft);
}

SEC("tp_btf/sys_enter")
int on_entry(__u64 *context)
{
    struct task_struct *current = bpf_get_current_task_btf();
    struct probe_task *task = followed(current);
    __u64 call = context[1];

    if (!task)
        return 0;
    if (task->began_ns) /* The kernel skipped on_exit. */
        lose(1);
    task->began_ns = 0;
    if (is_32_bit(current, (__s64)call)) {
        state.saw_32_bit = true;
        return 0;
    }

    const struct probe_rule *rule = rule_of(call);

    if (call >= PROBE_FIRST_AIO || rule->method == PROBE_IGNORE)
        return 0;
    task->call = (__u32)call;
    task->files[0] = task->files[1] = 0;
    save_arguments(task, (void *)context[0]);

    switch (rule->method) {
    case PROBE_PLAIN:
        if (rule->name[0] || !rule->fd[0])
            break;
        /* Looked up now, since another thread may give the number to another file meanwhile. */
        task->files[0] = (__u64)file_of(argument(task, rule->fd[0]));
        if (rule->fd[1])
            task->files[1] = (__u64)file_of(argument(task, rule->fd[1]));
        if (!task->files[0] && !task->files[1])
            return 0;
        break;
    case PROBE_SEEK:
        if (task->args[1] != 0 || (__u32)task->args[2] != SEEK_END)
            return 0;
        task->files[0] = (__u64)file_of(task->args[0]);
        if (!task->files[0])
            return 0;
        break;
    case PROBE_CLOSE:
        if (!begin_close(task))
            return 0;
        break;
    case PROBE_ADDRESS:
        if (bpf_find_vma(current, task->args[0], find_mapped_file, &(struct probe_task *){ task },
                         0) == -EBUSY)
            lose(1);
        if (!task->files[0])
            return 0;
        break;
    case PROBE_AIO_SUBMIT:
        task->submitted = 0;
        task->began_ns = bpf_ktime_get_ns();
        each_aio(submit_aio, (struct aio_call){ .task = task }, (__s64)task->args[1]);
        return 0;
    case PROBE_URING_UNSEEN:
        state.saw_unseen_uring = true;
        return 0;
    default:
        break;
    }
    task->began_ns = bpf_ktime_get_ns();
    return 0;
}

static __always_inline bool add_named(struct draft *draft, const struct probe_task *task,
                                      const struct probe_rule *rule, int which)
{
    return !rule->name[which] ||
           add_name(draft, &draft->record.files[which],
                    rule->fd[which] ? (int)argument(task, rule->fd[which]) : AT_FDCWD,
                    (const char *)argument(task, rule->name[which]));
}

/* False if none is on storage. */
static bool add_operands(struct draft *draft, const struct probe_task *task,
                         const struct probe_rule *rule, __s64 result)
{
    struct probe_file *files = draft->record.files;

    if (rule->method == PROBE_OPEN && result >= 0)
        return add_file(draft, &files[0], file_of((__u64)result));
    if (rule->name[0])
        return add_named(draft, task, rule, 0) && add_named(draft, task, rule, 1);
    if (!task->files[0] && !task->files[1]) /* sync() */
        return true;

    bool has_first = add_file(draft, &files[0], (struct file *)task->files[0]);

    return add_file(draft, &files[1], (struct file *)task->files[1]) || has_first;
}

static void send_call(const struct probe_task *task, const struct probe_rule *rule, __u64 now_ns,
                      __s64 result)
{
    struct draft *draft = draft_begin(ON_EXIT, task, PROBE_WHOLE);

    if (!draft)
        return;

    struct probe_record *record = &draft->record;
    __u32 peek_bytes = rule->peek_bytes;

    record->ended_ns = now_ns;
    record->result = result;
    __builtin_memcpy(record->args, task->args, sizeof record->args);
    if (!add_operands(draft, task, rule, result))
        return;
    if (rule->peek && peek_bytes <= PROBE_PEEK_BYTES)
        bpf_probe_read_user(record->peeked, peek_bytes, (void *)argument(task, rule->peek));
    if (rule->peek_offset)
        bpf_probe_read_user(&record->peeked_offset, sizeof record->peeked_offset,
                            (void *)argument(task, rule->peek_offset));
    draft_send(draft);
}

SEC("tp_btf/sys_exit")
int on_exit(__u64 *context)
{
    struct probe_task *task = bpf_task_storage_get(&tasks, bpf_get_current_task_btf(), NULL, 0);

    if (!task || !task->began_ns)
        return 0;

    __u64 now_ns = bpf_ktime_get_ns();
    __s64 result = (__s64)context[1];
    const struct probe_rule *rule = rule_of(task->call);

    switch (rule->method) {
    case PROBE_CLOSE:
        if (!send_end(PROBE_END, close_id(), task->began_ns, now_ns, result))
            lose(1);
        break;
    case PROBE_AIO_SUBMIT: {
        __u64 taken = result > 0 ? (__u64)result : 0;

        if (taken > task->submitted)
            lose(taken - task->submitted);
        each_aio(cancel_aio, (struct aio_call){ .task = task, .first = taken },
                 (__s64)(task->submitted - taken));
        break;
    }
    case PROBE_AIO_REAP:
        each_aio(reap_aio, (struct aio_call){ .task = task, .now_ns = now_ns }, result);
        break;
    default:
        send_call(task, rule, now_ns, result);
    }
    task->began_ns = 0;
    return 0;
}

/* io_uring. A request has its place in the file when it is submitted, and its file when it
 * completes, also a registered one. The thread of SQPOLL is one of the process's own. */

/* The recorder picks the tracepoint, which has been renamed. */
SEC("tp_btf/io_uring_submit_req")
int on_uring_submission(__u64 *context)
{
    struct probe_task *task = followed(bpf_get_current_task_btf());

    if (!task)
        return 0;

    __u64 id;

    /* Copied, so that the verifier takes it for a number and not for a pointer to one type. */
    bpf_probe_read_kernel(&id, sizeof id, context);

    struct io_kiocb *request = (void *)id;
    __u32 call = PROBE_FIRST_URING + BPF_CORE_READ(request, opcode);
    __u8 method = call < PROBE_CALLS ? rule_of(call)->method : PROBE_IGNORE;
    __u32 flags = BPF_CORE_READ(request, flags);
    struct probe_flight flight = { .thread = task->thread, .call = call };
    __u64 *offset = &flight.args[REQUEST_OFFSET - ARG1];
    __u64 *length = &flight.args[REQUEST_LENGTH - ARG1];
    __u64 *options = &flight.args[REQUEST_FLAGS - ARG1];

    /* The last request at this address ended unseen, as when the completion queue overflows. */
    if (bpf_map_lookup_elem(&flights, &id) && bpf_map_delete_elem(&flights, &id) == 0)
        lose(1);
    if (method == PROBE_IGNORE)
        return 0;
    if (method != PROBE_URING_UNSEEN && !(flags & URING_FIXED_FILE) &&
        !is_storage(file_of((__u64)BPF_CORE_READ(request, cqe.fd))))
        return 0;

    if (method == PROBE_URING_TRANSFER) {
        *offset = (__u64)BPF_CORE_READ((struct io_rw *)request, kiocb.ki_pos);
        *options = (__u32)BPF_CORE_READ((struct io_rw *)request, flags);
    } else if (method == PROBE_URING_FLUSH || method == PROBE_URING_ALLOCATE) {
        struct io_sync *range = (void *)request;

        *offset = (__u64)BPF_CORE_READ(range, off);
        *length = (__u64)BPF_CORE_READ(range, len);
        *options = (__u32)(method == PROBE_URING_ALLOCATE ? BPF_CORE_READ(range, mode)
                                                          : BPF_CORE_READ(range, flags));
    } else if (method == PROBE_URING_TRUNCATE && bpf_core_type_exists(struct io_ftrunc)) {
        *length = (__u64)BPF_CORE_READ((struct io_ftrunc *)request, len);
    } else {
        flags |= URING_SKIPS_COMPLETION;
    }
    if (flags & URING_SKIPS_COMPLETION) {
        state.saw_unseen_uring = true;
        return 0;
    }
    flight.began_ns = bpf_ktime_get_ns();
    if (bpf_map_update_elem(&flights, &id, &flight, BPF_ANY) != 0)
        lose(1);
    return 0;
}

SEC("tp_btf/io_uring_complete")
int on_uring_completion(__u64 *context)
{
    __u64 id = context[1];
    struct probe_flight *flight = bpf_map_lookup_elem(&flights, &id);
    struct draft *draft = flight ? draft_begin(ON_COMPLETION, NULL, PROBE_WHOLE) : NULL;

    if (!draft)
        return 0;

    struct io_kiocb *request = (void *)id;
    struct file *file = BPF_CORE_READ(request, file);
    struct probe_record *record = &draft->record;

    record->ended_ns = bpf_ktime_get_ns();
    record->began_ns = flight->began_ns;
    record->thread = flight->thread;
    record->call = (__u16)flight->call;
    record->result = BPF_CORE_READ(request, cqe.res);
    __builtin_memcpy(record->args, flight->args, sizeof flight->args);
    bpf_map_delete_elem(&flights, &id);
    if (add_file(draft, &record->files[0], file))
        draft_send(draft);
    return 0;
}
