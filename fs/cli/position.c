#include "fs/cli/position.h"

int sfs_cli_position_open(struct sfs_cli_position *out, struct sfs_cli *cli, const char *path)
{
	*out = (struct sfs_cli_position){ 0 };

	int err = sfs_cli_find_session(&out->file, cli, path);

	if (err)
		return err;
	out->card = sfs_file_card(out->file);
	err = sfs_card_state(&out->state, out->card);
	return err ? err : sfs_state_position(&out->at, out->state, sfs_file_position(out->file));
}

void sfs_cli_position_close(struct sfs_cli_position *position)
{
	sfs_state_drop(position->state);
	sfs_file_drop(position->file);
}

int sfs_print_place(struct sfs_card *card, const char *branch)
{
	struct sfs_buf out = { 0 };
	struct sfs_row row;

	sfs_card_row(&row, card);

	char *path = sfs_cli_row_path(&row);

	sfs_buf_printf(&out, "%s%s%s\n", path, branch ? "/branches/" : "", branch ? branch : "");
	free(path);
	sfs_row_release(&row);
	return sfs_print_buf(&out);
}
