/* libmount's functions. They are there once find_mounts() has succeeded. */
#pragma once

#include <kwarden/library.h>

#include <libmount.h>

#define LIBMOUNT_FUNCTIONS(X)                                                                                          \
    X(mnt_free_iter)                                                                                                   \
    X(mnt_fs_get_devno)                                                                                                \
    X(mnt_fs_get_fs_options)                                                                                           \
    X(mnt_fs_get_fstype)                                                                                               \
    X(mnt_fs_get_id)                                                                                                   \
    X(mnt_fs_get_option)                                                                                               \
    X(mnt_fs_get_options)                                                                                              \
    X(mnt_fs_get_parent_id)                                                                                            \
    X(mnt_fs_get_root)                                                                                                 \
    X(mnt_fs_get_source)                                                                                               \
    X(mnt_fs_get_srcpath)                                                                                              \
    X(mnt_fs_get_target)                                                                                               \
    X(mnt_fs_get_vfs_options)                                                                                          \
    X(mnt_fs_is_pseudofs)                                                                                              \
    X(mnt_fs_is_swaparea)                                                                                              \
    X(mnt_fs_match_fstype)                                                                                             \
    X(mnt_get_fstab_path)                                                                                              \
    X(mnt_new_iter)                                                                                                    \
    X(mnt_new_table)                                                                                                   \
    X(mnt_optstr_get_option)                                                                                           \
    X(mnt_table_get_nents)                                                                                             \
    X(mnt_table_get_userdata)                                                                                          \
    X(mnt_table_next_fs)                                                                                               \
    X(mnt_table_parse_fstab)                                                                                           \
    X(mnt_table_parse_stream)                                                                                          \
    X(mnt_table_set_parser_errcb)                                                                                      \
    X(mnt_table_set_userdata)                                                                                          \
    X(mnt_unref_table)

extern struct libmount {
    LIBMOUNT_FUNCTIONS(LIBRARY_POINTER)
} libmount;
