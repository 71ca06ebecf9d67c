/* The members of the kernel's structures that the probe reads. libbpf looks up by name where the
 * running kernel has each, so order and gaps do not matter here. It ignores a suffix after "___".
 */
#pragma once
#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pt_regs___x86 {
    unsigned long di, si, dx, r10, r8, r9;
};

struct pt_regs___arm64 {
    __u64 regs[31];
};

struct thread_info {
    unsigned long flags;
    __u32 status;
};

struct super_block {
    unsigned long s_flags, s_magic;
};

struct inode {
    unsigned short i_mode;
    struct super_block *i_sb;
    long long i_size;
};

struct address_space {
    struct inode *host;
};

struct qstr {
    __u32 len;
    const unsigned char *name;
};

struct dentry {
    struct dentry *d_parent;
    struct qstr d_name;
};

struct vfsmount {
    struct dentry *mnt_root;
};

struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
};

struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
};

struct file {
    struct path f_path;
    struct inode *f_inode;
    struct address_space *f_mapping;
    unsigned int f_flags, f_mode;
    long long f_pos;
};

struct fdtable {
    unsigned int max_fds;
    struct file **fd;
};

struct files_struct {
    struct fdtable *fdt;
};

struct fs_struct {
    struct path root, pwd;
};

struct upid {
    int nr;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct task_struct {
    struct thread_info thread_info;
    int pid, tgid;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    struct fs_struct *fs;
    struct files_struct *files;
};

struct vm_area_struct {
    unsigned long vm_start, vm_pgoff;
    struct file *vm_file;
};

struct io_cqe {
    __s32 res;
    int fd;
};

struct io_kiocb {
    struct file *file;
    __u8 opcode;
    unsigned int flags;
    struct io_cqe cqe;
};

/* An io_kiocb begins with one of the following, according to its operation. */
struct kiocb {
    long long ki_pos;
};

struct io_rw {
    struct kiocb kiocb;
    int flags;
};

struct io_sync {
    long long len, off;
    int flags, mode;
};

struct io_ftrunc {
    long long len;
};

#pragma clang attribute pop

/* Constants that the kernel's types do not carry. */
enum {
    TS_COMPAT = 1 << 1,        /* x86: the present call is a 32-bit one */
    X32_SYSCALL_BIT = 1 << 30, /* x86: in the call's number */
    TIF_32BIT_MASK = 1 << 22,  /* arm64 */
    FMODE_CREATED = 1 << 20,
    SB_KERNMOUNT = 1 << 22,
    CONFIGFS_MAGIC = 0x62656570,
    FUSECTL_MAGIC = 0x65735543,
    MQUEUE_MAGIC = 0x19800202,
};
