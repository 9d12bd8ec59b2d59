#ifndef SFS_CLI_COMMANDS_H
#define SFS_CLI_COMMANDS_H

#include "fs/cli/cli.h"

extern const struct sfs_command sfs_mount_command;
extern const struct sfs_command sfs_unmount_command;
extern const struct sfs_command sfs_status_command;
extern const struct sfs_command sfs_list_command;
extern const struct sfs_command sfs_ls_command;
extern const struct sfs_command sfs_cat_command;
extern const struct sfs_command sfs_append_command;
extern const struct sfs_command sfs_search_command;
extern const struct sfs_command sfs_index_command;
extern const struct sfs_command sfs_stats_command;
extern const struct sfs_command sfs_fork_command;
extern const struct sfs_command sfs_merge_command;
extern const struct sfs_command sfs_compact_command;
extern const struct sfs_command sfs_plans_command;
extern const struct sfs_command sfs_history_command;
extern const struct sfs_command sfs_resume_command;
extern const struct sfs_command sfs_export_command;
extern const struct sfs_command sfs_checkpoint_command;
extern const struct sfs_command sfs_restore_command;
extern const struct sfs_command sfs_sync_command;
extern const struct sfs_command sfs_purge_command;
extern const struct sfs_command sfs_check_command;
extern const struct sfs_command sfs_keep_command;
extern const struct sfs_command sfs_import_command;
extern const struct sfs_command sfs_clean_command;

#endif
