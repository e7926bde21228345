//! The x86-64 Linux system calls that take a path, and what each reveals about it.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    FileType,
    Metadata,
    Content,
    /// Opens the file for writing, through any symbolic link.
    Write,
    /// Creates or replaces the directory entry itself.
    CreateEntry,
}

/// One path argument of a system call. The numbers are argument indexes.
#[derive(Clone, Copy)]
pub struct PathArgument {
    pub directory_fd_index: Option<usize>,
    pub path_index: usize,
    pub access: Access,
    /// The open flags, which can turn `access` into a write.
    pub flags_index: Option<usize>,
}

const fn relative_to_cwd(path_index: usize, access: Access) -> PathArgument {
    PathArgument { directory_fd_index: None, path_index, access, flags_index: None }
}

const fn relative_to_fd(directory_fd_index: usize, access: Access) -> PathArgument {
    PathArgument { directory_fd_index: Some(directory_fd_index), ..relative_to_cwd(directory_fd_index + 1, access) }
}

use Access::{Content, CreateEntry, FileType, Metadata, Write};

/// Calls on a file descriptor are absent: opening a path already counts as reading all of it.
pub const PATH_SYSCALLS: &[(u32, &[PathArgument])] = &[
    (2, &[PathArgument { flags_index: Some(1), ..relative_to_cwd(0, Content) }]), // open
    (4, &[relative_to_cwd(0, Metadata)]),                                         // stat
    (6, &[relative_to_cwd(0, Metadata)]),                                         // lstat
    (21, &[relative_to_cwd(0, Metadata)]),                                        // access
    (59, &[relative_to_cwd(0, Content)]),                                         // execve
    (76, &[relative_to_cwd(0, Write)]),                                           // truncate
    (80, &[relative_to_cwd(0, FileType)]),                                        // chdir
    (82, &[relative_to_cwd(0, Content), relative_to_cwd(1, CreateEntry)]),        // rename
    (83, &[relative_to_cwd(0, CreateEntry)]),                                     // mkdir
    (84, &[relative_to_cwd(0, Content)]),                                         // rmdir
    (85, &[relative_to_cwd(0, Write)]),                                           // creat
    (86, &[relative_to_cwd(0, Content), relative_to_cwd(1, CreateEntry)]),        // link
    (87, &[relative_to_cwd(0, FileType)]),                                        // unlink
    (88, &[relative_to_cwd(1, CreateEntry)]),                                     // symlink
    (89, &[relative_to_cwd(0, FileType)]),                                        // readlink
    (90, &[relative_to_cwd(0, FileType)]),                                        // chmod
    (92, &[relative_to_cwd(0, FileType)]),                                        // chown
    (94, &[relative_to_cwd(0, FileType)]),                                        // lchown
    (132, &[relative_to_cwd(0, FileType)]),                                       // utime
    (133, &[relative_to_cwd(0, CreateEntry)]),                                    // mknod
    (137, &[relative_to_cwd(0, FileType)]),                                       // statfs
    (188, &[relative_to_cwd(0, FileType)]),                                       // setxattr
    (189, &[relative_to_cwd(0, FileType)]),                                       // lsetxattr
    (191, &[relative_to_cwd(0, FileType)]),                                       // getxattr
    (192, &[relative_to_cwd(0, FileType)]),                                       // lgetxattr
    (194, &[relative_to_cwd(0, FileType)]),                                       // listxattr
    (195, &[relative_to_cwd(0, FileType)]),                                       // llistxattr
    (197, &[relative_to_cwd(0, FileType)]),                                       // removexattr
    (198, &[relative_to_cwd(0, FileType)]),                                       // lremovexattr
    (235, &[relative_to_cwd(0, FileType)]),                                       // utimes
    (254, &[relative_to_cwd(1, FileType)]),                                       // inotify_add_watch
    (257, &[PathArgument { flags_index: Some(2), ..relative_to_fd(0, Content) }]), // openat
    (258, &[relative_to_fd(0, CreateEntry)]),                                     // mkdirat
    (259, &[relative_to_fd(0, CreateEntry)]),                                     // mknodat
    (260, &[relative_to_fd(0, FileType)]),                                        // fchownat
    (261, &[relative_to_fd(0, FileType)]),                                        // futimesat
    (262, &[relative_to_fd(0, Metadata)]),                                        // newfstatat
    (263, &[relative_to_fd(0, Content)]),                                         // unlinkat
    (264, &[relative_to_fd(0, Content), relative_to_fd(2, CreateEntry)]),         // renameat
    (265, &[relative_to_fd(0, Content), relative_to_fd(2, CreateEntry)]),         // linkat
    (266, &[relative_to_fd(1, CreateEntry)]),                                     // symlinkat
    (267, &[relative_to_fd(0, FileType)]),                                        // readlinkat
    (268, &[relative_to_fd(0, FileType)]),                                        // fchmodat
    (269, &[relative_to_fd(0, Metadata)]),                                        // faccessat
    (280, &[relative_to_fd(0, FileType)]),                                        // utimensat
    (303, &[relative_to_fd(0, Content)]),                                         // name_to_handle_at
    (316, &[relative_to_fd(0, Content), relative_to_fd(2, CreateEntry)]),         // renameat2
    (322, &[relative_to_fd(0, Content)]),                                         // execveat
    (332, &[relative_to_fd(0, Metadata)]),                                        // statx
    (439, &[relative_to_fd(0, Metadata)]),                                        // faccessat2
    (452, &[relative_to_fd(0, FileType)]),                                        // fchmodat2
];

/// After these calls, paths are resolved or opened in ways that the tracer does not follow: pivot_root, chroot,
/// mount, fanotify_mark, setns, io_uring_setup, open_tree, move_mount and openat2.
pub const UNOBSERVABLE_SYSCALLS: &[u32] = &[155, 161, 165, 301, 308, 425, 428, 429, 437];

/// A call with a higher number is newer than these tables, or belongs to the x32 ABI, and so is unobservable too.
pub const HIGHEST_KNOWN_SYSCALL: u32 = 462;
