#include "fs/cli/cli.h"

#include "core/actions/share.h"
#include "fs/tree/parts.h"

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

static void remark(const struct sfs_sharing *sharing, const struct sfs_file *file)
{
	const char *name = sfs_file_name(file);

	sfs_say_each("warning: ", &sharing->export.warnings);
	if (!sharing->spec && !S_ISDIR(sfs_file_mode(file)) && !sfs_same(name, "transcript.md") &&
	    !sfs_same(name, "messages.jsonl"))
		sfs_say("warning: %s is no slice, so every message of its position was exported",
			name);
	if (sharing->secrets)
		sfs_say("warning: this holds %zu secret%s; `sesfs secrets` says where%s",
			sharing->secrets, sfs_plural(sharing->secrets),
			sharing->document && sharing->document->write_whole
				? ""
				: ", and --redact masks them");
}

static int export_file(struct sfs_sharing *sharing, const struct sfs_file *file)
{
	char *spec = sfs_file_spec(file);
	struct sfs_buf text = { 0 };

	sharing->card = sfs_file_card(file);
	sharing->position = sfs_file_position(file);
	sharing->spec = spec;
	sharing->redacts |= sfs_catalog_config(sfs_card_catalog(sharing->card))->redacts;

	int err = sfs_share(&text, sharing);

	if (!err && !sharing->export.path)
		err = sfs_print(sfs_buf_str(&text));
	if (!err)
		remark(sharing, file);
	if (!err && sharing->export.path)
		err = sfs_print_path(sharing->export.path);
	sfs_buf_release(&text);
	sfs_export_release(&sharing->export);
	free(spec);
	return err;
}

static int run(struct sfs_cli *cli)
{
	const char *name = sfs_cli_option(cli, "format");
	const char *to = sfs_cli_option(cli, "to");
	struct sfs_sharing sharing = { .redacts = sfs_cli_option(cli, "redact") != NULL,
				       .agent = sfs_agent_find(sfs_str(name)),
				       .document = sfs_document_format_find(name),
				       .dir = sfs_cli_path_option(cli, "to"),
				       .cwd = sfs_cli_path_option(cli, "cwd") };
	struct sfs_file *file;

	if (!sharing.document && !(sharing.agent && sharing.agent->export))
		return list_formats(cli);
	if (to && (!*to || sfs_same(to, "-")))
		return sfs_cli_misuse(cli, "--to needs a directory");

	const int err = sfs_cli_find_session(&file, cli, cli->operands.items[0]);

	return err ? err : export_file(&sharing, file);
}

const struct sfs_command sfs_export_command = {
	.name = "export",
	.operands = { "PATH --format FORMAT", 1, 1 },
	.summary = "write a position or a slice as a new session or a file",
	.example = "sesfs export last/slices/brief.md --format html --redact --to notes",
	.options = {
		{ "format", 0, "FORMAT", "an agent, or markdown, html, openai, anthropic or sesfs" },
		{ "to", 0, "DIR", "where to write; by default the agent's directory, or standard output" },
		{ "cwd", 0, "DIR", "the new session's working directory" },
		{ "redact", 0, NULL, "mask secrets and the home directory" },
	},
	.run = run,
	.takes_masked = true,
};
