#include "fs/cli/commands.h"

#include "core/session/commands.h"

static int print_path(struct sfs_record *record, const char *branch)
{
	struct sfs_buf out = { 0 };
	struct sfs_row row;

	sfs_record_row(&row, record);
	sfs_buf_printf(&out, "%s/%s/branches/%s\n", sfs_shelf_name(row.shelf), row.name, branch);
	sfs_row_release(&row);
	return sfs_print_buf(&out);
}

static int run(struct sfs_cli *cli)
{
	const char *name = cli->operands.items[1];
	struct sfs_session *session;
	struct sfs_file *file;
	int err = sfs_cli_find_session(&file, cli, cli->operands.items[0]);

	if (!err)
		err = sfs_record_lock(&session, sfs_file_record(file));
	if (!err) {
		err = sfs_session_fork(session, sfs_file_position(file), name, false);
		sfs_record_unlock(sfs_file_record(file));
	}
	if (!err)
		err = print_path(sfs_file_record(file), name);
	sfs_file_drop(file);
	return err;
}

const struct sfs_command sfs_fork_command = {
	"fork",
	"PATH NAME",
	2,
	2,
	"make a branch at a position, and print its path",
	"sesfs fork last/@12 other-idea",
	NULL,
	run,
};
