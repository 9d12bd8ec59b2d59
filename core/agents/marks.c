#include "core/agents/marks.h"

#include <fnmatch.h>

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/reader/objects.h"

enum {
	RECORDS_MAX = 200, /* looked at for a mark; a log may open with records that say nothing */
	ID_DIGITS = 16
};

static bool has_member(const json_object *record, const char *member)
{
	const char *rest = member + strcspn(member, "/=");
	char *name = sfs_strndup(member, (size_t)(rest - member));
	json_object *value = NULL;
	const bool has =
		sfs_json_is_object(record) && json_object_object_get_ex(record, name, &value);

	free(name);
	if (!has || !*rest)
		return has;
	return *rest == '/' ? has_member(value, rest + 1)
			    : sfs_same(json_object_get_string(value), rest + 1);
}

bool sfs_agent_has_downloads(const struct sfs_agent *agent)
{
	return agent && agent->marks->path && !strchr(agent->marks->path, '%');
}

const struct sfs_agent *sfs_recognise_list(struct sfs_str text)
{
	if (sfs_first_object_has(text, "role")) /* a message can have any other member */
		return NULL;
	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++)
		if (sfs_agent_has_downloads(*agent) &&
		    sfs_first_object_has(text, (*agent)->marks->members[0]))
			return *agent;
	return NULL;
}

static const struct sfs_file_mark *find_mark(const struct sfs_agent *agent,
					     const json_object *record, struct sfs_str bytes)
{
	for (size_t i = 0; i < SFS_COUNT(agent->marks) && agent->marks[i].path; i++) {
		const struct sfs_file_mark *mark = &agent->marks[i];
		bool fits = !mark->magic || sfs_str_starts(bytes, mark->magic);

		for (size_t j = 0; j < SFS_COUNT(mark->members) && mark->members[j]; j++)
			fits = fits && has_member(record, mark->members[j]);
		for (size_t j = 0; j < SFS_COUNT(mark->unless) && mark->unless[j]; j++)
			fits = fits && !has_member(record, mark->unless[j]);
		if (fits)
			return mark;
	}
	return NULL;
}

/* Takes the next record off `*text`, or a damaged line, for which it gives NULL. */
static json_object *take_record(struct sfs_str *text)
{
	json_object *record = NULL;
	struct sfs_str rest = *text;

	if (sfs_json_take(&record, &rest))
		sfs_str_split(text, '\n', &rest);
	else
		*text = rest;
	return record;
}

static bool has_other_members(struct sfs_str text, const char *pattern)
{
	bool has_others = false;

	while (text.len && !has_others) {
		json_object *record = take_record(&text);

		SFS_JSON_MEMBERS (member, record)
			has_others |= fnmatch(pattern, sfs_json_key(member), FNM_EXTMATCH) != 0;
		json_object_put(record);
	}
	return has_others;
}

/* For some readers a file's name is the session's id, so a name from the content is steadier. */
static char *usual_path(const struct sfs_file_mark *mark, const json_object *record,
			struct sfs_str text)
{
	const struct sfs_str own = sfs_json_str(record, mark->id_member ? mark->id_member : "");
	const char *after = strchr(mark->path, '%');
	char *id =
		own.len ? sfs_path_safe_name(own) : sfs_strndup(sfs_digest(text).text, ID_DIGITS);
	char *path = sfs_sprintf("%.*s%s%s", (int)(after - mark->path), mark->path, id, after + 1);

	free(id);
	return path;
}

/* Sets `file` by the first agent that has a mark for `record`, and adds the others to `rivals`. */
static void try_agents(struct sfs_agent_file *file, struct sfs_buf *rivals,
		       const json_object *record, struct sfs_str bytes, struct sfs_str text)
{
	const struct sfs_agent *named = file->agent;

	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++) {
		const struct sfs_file_mark *mark =
			(!named || named == *agent) && !sfs_agent_has_downloads(*agent)
				? find_mark(*agent, record, bytes)
				: NULL;

		if (mark && file->usual_path) {
			sfs_buf_printf(rivals, " or --format %s", (*agent)->name);
		} else if (mark) {
			*file = (struct sfs_agent_file){
				*agent, usual_path(mark, record, mark->magic ? bytes : text)
			};
			if (!named && mark->all_members &&
			    has_other_members(text, mark->all_members))
				sfs_buf_puts(rivals, " or --format " SFS_PLAIN_FORMAT);
		}
	}
}

int sfs_recognise_file(struct sfs_agent_file *file, struct sfs_str bytes, struct sfs_str text)
{
	struct sfs_str rest = sfs_str_trim(text);
	struct sfs_buf rivals = { 0 };

	if (sfs_agent_has_downloads(file->agent ? file->agent : sfs_recognise_list(text)))
		return sfs_fail(
			ESPIPE,
			"a data export cannot come through a pipe; give the name of its file");
	try_agents(file, &rivals, NULL, bytes, text);
	if (!sfs_str_starts(rest, "{"))
		rest.len = 0;
	for (unsigned count = 0; !file->usual_path && rest.len && count < RECORDS_MAX; count++) {
		json_object *record = take_record(&rest);

		try_agents(file, &rivals, record, bytes, text);
		json_object_put(record);
	}
	if (file->agent && !file->usual_path)
		file->usual_path = usual_path(file->agent->marks, NULL, text);

	const int err =
		file->agent && rivals.len
			? sfs_fail(ENOTUNIQ, "more than one format fits it; give --format %s%s",
				   file->agent->name, rivals.data)
			: 0;

	sfs_buf_release(&rivals);
	return err;
}

bool sfs_find_in_place(struct sfs_source *out, const struct sfs_agent_file *file, const char *path)
{
	char *root = sfs_path_parent(path);

	for (size_t levels = sfs_str_count(sfs_str(file->usual_path), '/'); levels--;) {
		char *parent = sfs_path_parent(root);

		free(root);
		root = parent;
	}

	struct sfs_scan scan = { .agent = file->agent, .root = root };

	if (sfs_layout_fits(&file->agent->layout, NULL, root))
		sfs_agent_scan(&scan);
	SFS_EACH (source, &scan.found)
		if (!out->agent && sfs_same(source->path, path))
			sfs_source_copy(out, source);
	sfs_scan_release(&scan);
	free(root);
	return out->agent != NULL;
}
