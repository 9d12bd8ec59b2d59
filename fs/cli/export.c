#include "fs/cli/cli.h"

#include "core/actions/outgoing.h"

static int list_formats(const struct sfs_cli *cli)
{
	struct sfs_buf names = { 0 };

	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++)
		if ((*agent)->export)
			sfs_buf_printf(&names, ", %s", (*agent)->name);
	for (const struct sfs_document_format *format = sfs_document_formats; format->name;
	     format++)
		sfs_buf_printf(&names, ", %s", format->name);

	const int result = sfs_cli_misuse(cli, "--format must be one of%s", names.data + 1);

	sfs_buf_release(&names);
	return result;
}

static int run(struct sfs_cli *cli)
{
	const char *name = sfs_cli_option(cli, "format");
	const char *to = sfs_cli_option(cli, "to");
	const char *dir = sfs_cli_path_option(cli, "to");
	const struct sfs_agent *agent = sfs_agent_find(sfs_str(name));
	const struct sfs_document_format *document = sfs_document_format_find(name);
	struct sfs_outgoing outgoing = { 0 };
	struct sfs_buf text = { 0 };
	struct sfs_file *file;

	if (!document && !(agent && agent->export))
		return list_formats(cli);
	if (to && (!*to || sfs_same(to, "-")))
		return sfs_cli_misuse(cli, "--to needs a directory");

	int err = sfs_cli_find_session(&file, cli, cli->operands.items[0]);

	if (!err)
		err = sfs_outgoing_open(&outgoing, sfs_file_card(file), sfs_file_position(file));
	if (!err)
		err = document ? sfs_outgoing_to_document(&text, &outgoing, document, dir)
			       : sfs_outgoing_to_agent(&outgoing, agent, dir,
						       sfs_cli_path_option(cli, "cwd"));
	if (!err && !outgoing.export.path)
		err = sfs_print(sfs_buf_str(&text));
	if (!err)
		sfs_say_each("warning: ", &outgoing.export.warnings);
	if (!err && outgoing.export.path)
		err = sfs_print_path(outgoing.export.path);
	sfs_buf_release(&text);
	sfs_outgoing_release(&outgoing);
	return err;
}

const struct sfs_command sfs_export_command = {
	.name = "export",
	.operands = { "PATH --format FORMAT", 1, 1 },
	.summary = "write a position as a new session or a file, and print its path",
	.example = "sesfs export last/@12 --format markdown --to notes",
	.options = {
		{ "format", 0, "FORMAT", "an agent, or markdown, openai, anthropic or sesfs" },
		{ "to", 0, "DIR", "where to write; by default the agent's directory, or standard output" },
		{ "cwd", 0, "DIR", "the new session's working directory" },
	},
	.run = run,
};
