/* A plan as Markdown: the reminder for a model, and the checklist for people. */
#include "core/context/plan.h"

#include "core/base/utf8.h"

#define REMINDER_HEADING "## Active Plan (preserved across compression)"
#define FORMER_HEADING "## Active Session Tasks"

/* On one line, so that no text can pass for another item. */
static void add_between(struct sfs_buf *out, const char *before, struct sfs_str text,
			const char *after)
{
	if (!text.len)
		return;
	sfs_buf_puts(out, before);
	sfs_utf8_add_line(out, text, SIZE_MAX);
	sfs_buf_puts(out, after);
}

static void add_list(struct sfs_buf *out, const char *heading, const json_object *items,
		     bool is_code)
{
	if (sfs_json_count(items))
		sfs_buf_printf(out, "**%s:**\n", heading);
	SFS_JSON_EACH (item, items)
		add_between(out, is_code ? "- `" : "- ", sfs_json_as_str(item),
			    is_code ? "`\n" : "\n");
}

static void add_contract(struct sfs_buf *out, const json_object *contract)
{
	const size_t start = out->len;

	add_between(out, "**Contract Goal:** ", sfs_json_str(contract, "goal"), "\n");
	add_between(out, "**Contract Scope:** ", sfs_json_str(contract, "scope"), "\n");
	add_list(out, "Done Criteria", sfs_json_get(contract, "done_criteria"), false);
	add_list(out, "Verification Commands", sfs_json_get(contract, "verification_commands"),
		 true);
	add_list(out, "Expected Artifacts", sfs_json_get(contract, "artifacts"), false);
	if (out->len > start)
		sfs_buf_putc(out, '\n');
}

static struct sfs_str evidence_title(const json_object *evidence)
{
	static const struct {
		const char *type, *label;
	} labels[] = {
		{ "test_result", "Test result" }, { "image", "Image" },
		{ "log_excerpt", "Log excerpt" }, { "pr_link", "PR link" },
		{ "release_tag", "Release tag" },
	};

	if (sfs_json_str(evidence, "title").len)
		return sfs_json_str(evidence, "title");
	for (size_t i = 0; i < SFS_COUNT(labels); i++)
		if (sfs_json_is(evidence, "type", labels[i].type))
			return sfs_str(labels[i].label);
	return SFS_STR("Command output");
}

static void add_evidence(struct sfs_buf *out, const json_object *evidence)
{
	add_between(out, "  - ", evidence_title(evidence), "");
	add_between(out, " — status=", sfs_json_str(evidence, "status"), "");
	add_between(out, " — ", sfs_json_str(evidence, "summary"), "");
	add_between(out, " — `", sfs_json_str(evidence, "command"), "`");
	add_between(out, " — ", sfs_json_str(evidence, "url"), "");
	add_between(out, " — ", sfs_json_str(evidence, "path"), "");
	sfs_buf_putc(out, '\n');
}

static char mark_of(const json_object *task)
{
	if (sfs_task_is_open(task))
		return sfs_json_is(task, "status", "in_progress") ? '>' : ' ';
	return sfs_json_is(task, "status", "completed") ? 'x' : '-';
}

static void add_task(struct sfs_buf *out, const json_object *task, bool with_description)
{
	sfs_buf_printf(out, "- [%c] ", mark_of(task));
	add_between(out, "", sfs_json_str(task, "id"), ": ");
	add_between(out, "", sfs_json_str(task, "title"), "");
	sfs_buf_putc(out, '\n');
	if (with_description)
		add_between(out, "  ", sfs_json_str(task, "description"), "\n");
	if (sfs_json_count(sfs_json_get(task, "evidence")))
		sfs_buf_puts(out, "  Evidence:\n");
	SFS_JSON_EACH (evidence, sfs_json_get(task, "evidence"))
		add_evidence(out, evidence);
}

static void end_with_one_newline(struct sfs_buf *out)
{
	while (sfs_str_ends(sfs_buf_str(out), "\n\n"))
		sfs_buf_set_len(out, out->len - 1);
}

void sfs_plan_add_reminder(struct sfs_buf *out, const json_object *document)
{
	const json_object *plan = sfs_json_get(document, "plan");

	if (!sfs_plan_is_active(document))
		return;
	sfs_buf_puts(out, REMINDER_HEADING "\n\n");
	if (sfs_plan_status_is_live(sfs_plan_status(document))) {
		add_between(out, "**Plan:** ", sfs_json_str(plan, "goal"), "\n");
		add_between(out, "**Constraints:** ", sfs_json_str(plan, "constraints"), "\n");
		sfs_buf_putc(out, '\n');
	}
	add_contract(out, sfs_json_get(document, "contract"));
	SFS_JSON_EACH (task, sfs_json_get(document, "tasks"))
		if (sfs_task_is_open(task))
			add_task(out, task, false);
	end_with_one_newline(out);
}

bool sfs_is_reminder(struct sfs_str text)
{
	return sfs_str_starts(text, REMINDER_HEADING) || sfs_str_starts(text, FORMER_HEADING);
}

static void add_archive(struct sfs_buf *out, const json_object *archived)
{
	if (sfs_json_count(archived))
		sfs_buf_puts(out, out->len ? "\n## Earlier plans\n\n" : "## Earlier plans\n\n");
	SFS_JSON_EACH (entry, archived)
		add_between(out, "- ", sfs_json_str(entry, "summary"), "\n");
}

void sfs_plan_add_checklist(struct sfs_buf *out, const json_object *document)
{
	const json_object *plan = sfs_json_get(document, "plan");

	if (plan) {
		add_between(out, "# ", sfs_json_str(plan, "goal"), "\n\n");
		add_between(out, "**Status:** ", sfs_json_str(plan, "status"), "\n");
		add_between(out, "**Constraints:** ", sfs_json_str(plan, "constraints"), "\n");
		sfs_buf_putc(out, '\n');
	}
	add_contract(out, sfs_json_get(document, "contract"));
	SFS_JSON_EACH (task, sfs_json_get(document, "tasks"))
		add_task(out, task, true);
	end_with_one_newline(out);
	add_archive(out, sfs_json_get(document, "archived"));
}
