#include "fs/cli/summarizer.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/process.h"
#include "core/base/utf8.h"
#include "core/views/markdown.h"
#include "core/views/parse.h"

#define SUMMARY_MAX ((size_t)16 << 20)

static int read_to_end(struct sfs_buf *out, int fd)
{
	enum {
		CHUNK = 64 * 1024
	};

	for (ssize_t len; (len = read(fd, sfs_buf_reserve(out, CHUNK), CHUNK)) != 0;) {
		if (len < 0 && errno != EINTR)
			return sfs_fail_errno("cannot read the summary");
		sfs_buf_set_len(out, out->len + (size_t)SFS_MAX(len, 0));
		if (out->len > SUMMARY_MAX)
			return sfs_fail(EFBIG, "the summary is longer than %zu MiB",
					SUMMARY_MAX >> 20);
	}
	return 0;
}

/* With read(), since it may be a pipe, as from <(command). */
static int read_summary_file(struct sfs_buf *out, const char *path)
{
	if (sfs_same(path, "-"))
		return read_to_end(out, STDIN_FILENO);

	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	const int err = fd < 0 ? sfs_fail_errno("%s", path) : read_to_end(out, fd);

	sfs_close(fd);
	return err;
}

static int add_message(struct sfs_buf *out, const struct sfs_graph *graph,
		       const struct sfs_node *node)
{
	struct sfs_message message = { 0 };
	const int err = sfs_graph_load(&message, graph, node);

	sfs_markdown_add(out, &message, node->n);
	sfs_message_release(&message);
	return err;
}

static int add_material(struct sfs_buf *out, const struct sfs_material *material)
{
	int err = material->prior ? add_message(out, material->graph, material->prior) : 0;

	for (size_t i = 0; !err && i < material->messages.count; i++)
		err = add_message(out, material->graph, material->messages.items[i]);
	return err;
}

static int run_summarizer(struct sfs_buf *out, const char *command,
			  const struct sfs_material *material)
{
	char *focus = sfs_sprintf("SESFS_FOCUS=%s", material->focus ? material->focus : "");
	const char *const argv[] = { "/bin/sh", "-c", command, NULL };
	const char *const environment[] = { focus, NULL };
	struct sfs_buf input = { 0 };
	const int err = add_material(&input, material);
	const struct sfs_process process = {
		argv,
		environment,
		.input = sfs_str_skip(sfs_buf_str(&input), 1), /* the blank line before a message */
		.output = out,
		.output_max = SUMMARY_MAX,
	};
	const int status = err ? 0 : sfs_process_run(&process);

	sfs_buf_release(&input);
	free(focus);
	if (status < 0)
		return sfs_fail_within(status, "the summarizer failed");
	return status ? sfs_fail(ECANCELED, "the summarizer failed with status %d", status) : err;
}

static int add_given(struct sfs_buf *out, const struct sfs_material *material, struct sfs_str bytes)
{
	struct sfs_buf text = { 0 };

	sfs_utf8_from_file(&text, bytes);

	struct sfs_str body = sfs_str_trim(sfs_buf_str(&text));
	int err = body.len ? sfs_check_text(body, 1) : sfs_fail(EINVAL, "it is empty");

	if (err)
		err = sfs_fail_within(err, "the summary cannot be taken");
	sfs_summary_add_header(out, material);
	sfs_buf_putc(out, '\n');
	for (struct sfs_str line; sfs_str_split(&body, '\n', &line);) {
		sfs_str_take_end(&line, "\r");
		sfs_buf_add_str(out, line);
		sfs_buf_putc(out, '\n');
	}
	sfs_buf_release(&text);
	return err;
}

int sfs_cli_check_summary_options(const struct sfs_cli *cli)
{
	if (sfs_cli_option(cli, "summary-file") &&
	    (sfs_cli_option(cli, "summarizer") || sfs_cli_option(cli, "focus")))
		return sfs_cli_misuse(cli,
				      "--summary-file goes with neither --summarizer nor --focus");
	return 0;
}

int sfs_cli_summarise(struct sfs_buf *out, const struct sfs_cli *cli, struct sfs_material *material)
{
	const char *command = sfs_cli_option(cli, "summarizer");
	const char *path = sfs_cli_option(cli, "summary-file");
	struct sfs_buf given = { 0 };

	material->focus = sfs_cli_option(cli, "focus");
	if (!command && !path)
		return sfs_summarise(out, material, 0);

	int err = command ? run_summarizer(&given, command, material)
			  : read_summary_file(&given, path);

	if (!err)
		err = add_given(out, material, sfs_buf_str(&given));
	sfs_buf_release(&given);
	return err ? sfs_fail_within(err, "nothing was changed") : 0;
}
