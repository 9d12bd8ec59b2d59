#include "fs/cli/cli.h"

#include <inttypes.h>

#include "core/base/utf8.h"

static int add_details(struct sfs_buf *out, const struct sfs_file *file, const char *name,
		       bool is_long)
{
	struct sfs_attr attr = { 0 };
	const int err =
		is_long || sfs_file_is_generated(file) ? sfs_file_stat(&attr, NULL, file) : 0;

	if (is_long && !err)
		sfs_buf_printf(out, "%c %10" PRIu64 "  %s  ",
			       S_ISDIR(attr.mode)   ? 'd'
			       : S_ISLNK(attr.mode) ? 'l'
						    : '-',
			       attr.size,
			       sfs_time_seconds(sfs_time_from_timespec(attr.mtime)).text);
	if (err)
		return sfs_fail_within(err, "%s", name);
	sfs_utf8_add_visible(out, sfs_str(name));
	if (is_long && sfs_file_target(file)) {
		sfs_buf_puts(out, " -> ");
		sfs_utf8_add_visible(out, sfs_str(sfs_file_target(file)));
	}
	sfs_buf_putc(out, '\n');
	return 0;
}

static int add_entries(struct sfs_buf *out, struct sfs_file *dir, bool is_long)
{
	struct sfs_listing listing = { 0 };
	int err = sfs_dir_list(&listing, dir);

	for (size_t i = 0; !err && i < listing.count; i++) {
		const char *name = listing.items[i].name;
		struct sfs_file *file = NULL;

		if (!is_long) {
			sfs_utf8_add_visible(out, sfs_str(name));
			sfs_buf_putc(out, '\n');
		} else if (!sfs_dir_lookup(&file, dir, name)) {
			err = add_details(out, file, name, true);
		}
		sfs_file_drop(file);
	}
	sfs_listing_release(&listing);
	return err;
}

static int run(struct sfs_cli *cli)
{
	const char *path = cli->operands.count ? cli->operands.items[0] : "";
	const bool is_long = sfs_cli_option(cli, "long");
	struct sfs_buf out = { 0 };
	struct sfs_file *file;
	int err = sfs_cli_find(&file, cli, path);

	if (!err)
		err = S_ISDIR(sfs_file_mode(file)) ? add_entries(&out, file, is_long)
						   : add_details(&out, file, path, is_long);
	if (!err)
		err = sfs_print(sfs_buf_str(&out));
	sfs_buf_release(&out);
	return err;
}

const struct sfs_command sfs_ls_command = {
	.name = "ls",
	.operands = { "[PATH]", 0, 1 },
	.summary = "list a directory of the tree, without a mount",
	.example = "sesfs ls latest/branches",
	.options = {
		{ "long", 'l', NULL, "with type, size, time and link target" },
	},
	.run = run,
	.takes_masked = true,
};
