#include "fs/cli/cli.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/actions/keeper.h"
#include "core/catalog/live.h"
#include "core/views/follow.h"

enum {
	CHUNK = 1024 * 1024
};

/* Prints `*text` from `*offset` to its end. */
static int print_rest(const struct sfs_file *file, struct sfs_text **text, uint64_t *offset)
{
	struct sfs_buf chunk = { 0 };
	int err = 0;

	while (!err && *offset < sfs_text_size(*text)) {
		sfs_buf_clear(&chunk);
		err = sfs_file_pread(&chunk, file, text, *offset, CHUNK);
		if (!err)
			err = sfs_print(sfs_buf_str(&chunk));
		*offset += chunk.len;
	}
	sfs_buf_release(&chunk);
	return err;
}

static void wake(void *event, SFS_UNUSED struct sfs_card *card)
{
	eventfd_write(*(const int *)event, 1);
}

/*
 * Moves `*text` on to the file's present content. After a fork or a switch, that is printed anew.
 * `*patience` is how long to wait for a change before trying again, as for poll().
 */
static int catch_up(const struct sfs_file *file, struct sfs_text **text, uint64_t *offset,
		    int *patience)
{
	struct sfs_text *fresh;
	struct sfs_attr attr;
	const int err = sfs_file_stat(&attr, &fresh, file);

	if (err)
		return err;

	const int64_t delay = sfs_text_delay(fresh);
	struct sfs_text *next = sfs_text_follow(*text, fresh);

	*patience = delay ? (int)delay : -1;
	if (next == *text && !sfs_text_leads_to(*text, fresh)) {
		sfs_say("the file has changed; printing it anew");
		sfs_text_drop(next);
		next = sfs_text_hold(fresh);
		*offset = 0;
	}
	sfs_text_drop(*text);
	sfs_text_drop(fresh);
	*text = next;
	return print_rest(file, text, offset);
}

static int follow(struct sfs_cli *cli, const struct sfs_file *file, struct sfs_text **text,
		  uint64_t *offset)
{
	int event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	struct pollfd sources[] = { { event, POLLIN }, { STDOUT_FILENO, 0 } };
	eventfd_t ignored;
	int patience = -1;

	if (event < 0)
		return sfs_fail_errno("cannot wait for changes");
	sfs_catalog_subscribe(cli->catalog, (struct sfs_subscriber){ &event, .changed = wake });

	int err = sfs_catalog_go_live(cli->catalog, 0);

	if (!err)
		err = sfs_keeper_start(cli->catalog);
	while (!err) {
		if (sfs_flush() || poll(sources, SFS_COUNT(sources), patience) < 0 ||
		    sources[1].revents)
			err = -EPIPE;
		else if (!eventfd_read(event, &ignored) || patience >= 0)
			err = catch_up(file, text, offset, &patience);
	}
	sfs_catalog_stop(cli->catalog);
	close(event);
	return err;
}

static int print_file(struct sfs_cli *cli, const struct sfs_file *file)
{
	struct sfs_buf content = { 0 };
	struct sfs_text *text;
	struct sfs_attr attr;
	uint64_t offset = 0;
	int err = sfs_file_stat(&attr, &text, file);

	if (!err && !text) {
		err = sfs_file_read_whole(&content, file);
		text = sfs_text_of_bytes(&content);
	}
	if (!err)
		err = print_rest(file, &text, &offset);
	if (!err && cli->config.is_live && sfs_file_is_generated(file))
		err = follow(cli, file, &text, &offset);
	sfs_text_drop(text);
	return err;
}

static int run(struct sfs_cli *cli)
{
	int err = 0;

	cli->config.is_live = sfs_cli_option(cli, "follow") != NULL;
	if (cli->config.is_live && cli->operands.count > 1)
		return sfs_cli_misuse(cli, "--follow takes one PATH");
	for (size_t i = 0; !err && i < cli->operands.count; i++) {
		struct sfs_file *file;

		err = sfs_cli_find_file(&file, cli, cli->operands.items[i]);
		if (!err) {
			err = print_file(cli, file);
			if (err < 0)
				sfs_fail_within(err, "%s", cli->operands.items[i]);
		}
	}
	return err;
}

const struct sfs_command sfs_cat_command = {
	.name = "cat",
	.operands = { "PATH...", 1, SFS_ANY_NUMBER },
	.summary = "print a file of the tree, or a session's transcript",
	.example = "sesfs cat latest/slices/chat,last-5.md",
	.options = {
		{ "follow", 'f', NULL, "go on printing as it grows" },
	},
	.run = run,
	.takes_masked = true,
};
