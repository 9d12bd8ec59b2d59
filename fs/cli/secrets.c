#include "fs/cli/cli.h"

#include <inttypes.h>

#include "core/actions/survey.h"
#include "core/base/json_template.h"
#include "core/base/utf8.h"

enum {
	KIND_COLUMNS = 20,
	HINT_COLUMNS = 7
};

static void add_json(struct sfs_buf *out, const struct sfs_surveyed *session,
		     const struct sfs_sighting *sighting)
{
	sfs_buf_puts(out, out->len ? ",\n{" : "\n{");
	sfs_json_put_text(out, "session", session->name);
	sfs_json_put_text(out, "session_id", sfs_card_id(session->card));
	if (sighting->id)
		sfs_json_printf(out, "'n':%ju,'id':%s", (uintmax_t)sighting->n,
				sfs_id_text(sighting->id).text);
	else
		sfs_json_printf(out, "'n':null,'id':null");
	sfs_json_printf(out, "'kind':%s,'hint':%s}", sighting->finding.kind,
			sighting->finding.hint.text);
}

static void add_line(struct sfs_buf *out, const struct sfs_surveyed *session,
		     const struct sfs_sighting *sighting)
{
	sfs_add_cell(out, sighting->finding.kind, KIND_COLUMNS);
	sfs_buf_putc(out, ' ');
	sfs_add_cell(out, sighting->finding.hint.text, HINT_COLUMNS);
	sfs_utf8_add_line(out, sfs_str(session->name), SIZE_MAX);
	if (sighting->id)
		sfs_buf_printf(out, "/@%s/slices/%" PRIu32 ".md\n", sfs_id_text(sighting->id).text,
			       sighting->n);
	else
		sfs_buf_puts(out, "/meta.json\n");
}

static int print(const struct sfs_survey *survey, bool as_json)
{
	const size_t count = sfs_survey_count(survey);
	struct sfs_buf lines = { 0 };
	size_t sessions = 0;
	int result = 0;

	SFS_EACH (session, survey) {
		SFS_EACH (sighting, &session->sightings)
			(as_json ? add_json : add_line)(&lines, session, sighting);
		sessions += session->sightings.count > 0;
		if (session->failure) {
			sfs_say("%s: %s", sfs_card_id(session->card), session->failure);
			result = SFS_EXIT_FAILED;
		}
	}
	sfs_printf(as_json ? "[%s\n]\n" : "%s", sfs_buf_str(&lines).data);
	sfs_flush();
	if (!as_json)
		sfs_say("%zu secret%s in %zu of %zu session%s. Rules miss some, and images are not "
			"read",
			count, sfs_plural(count), sessions, survey->count,
			sfs_plural(survey->count));
	sfs_buf_release(&lines);
	return result;
}

static int run(struct sfs_cli *cli)
{
	struct sfs_strings ids = { 0 };
	struct sfs_survey survey = { 0 };
	int err = cli->operands.count ? sfs_cli_find_ids(&ids, cli) : sfs_cli_complete(cli);

	if (!err) {
		/* Reading a session brings the subagents inside its file to light. */
		SFS_EACH (id, &ids)
			sfs_card_refresh(sfs_catalog_card(cli->catalog, *id));
		sfs_catalog_find_inner(cli->catalog);
		sfs_survey(&survey, cli->catalog,
			   &(struct sfs_selection){ .all = !ids.count, .ids = &ids });
		err = print(&survey, sfs_cli_option(cli, "json") != NULL);
	}
	sfs_survey_release(&survey);
	sfs_strings_release(&ids);
	return err;
}

const struct sfs_command sfs_secrets_command = {
	.name = "secrets",
	.operands = { "[SESSION...]", 0, SFS_ANY_NUMBER },
	.summary = "list where keys, tokens and passwords stand, without showing them",
	.example = "sesfs secrets last",
	.options = {
		{ "json", 0, NULL, "print a JSON array" },
	},
	.run = run,
};
