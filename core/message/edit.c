#include "core/message/edit.h"

#include "core/message/patch.h"

struct sfs_edit *sfs_edits_add(struct sfs_edits *edits, enum sfs_edit_kind kind,
			       struct sfs_str path)
{
	SFS_PUSH(edits, ((struct sfs_edit){ kind, sfs_strndup(path.data, path.len) }));
	return &edits->items[edits->count - 1];
}

void sfs_edits_release(struct sfs_edits *edits)
{
	SFS_EACH (edit, edits) {
		free(edit->path);
		sfs_buf_release(&edit->old);
		sfs_buf_release(&edit->text);
		sfs_buf_release(&edit->anchor);
	}
	free(edits->items);
	*edits = (struct sfs_edits){ 0 };
}

static json_object *argument(const json_object *arguments, const char *name)
{
	return name ? sfs_json_get(arguments, name) : NULL;
}

static const json_object *text_argument(const struct sfs_tool *tool, const json_object *arguments)
{
	return sfs_json_is_string(arguments) ? arguments : argument(arguments, tool->text);
}

/* Tools that are called in XML have only strings. */
static bool is_set(const json_object *flag)
{
	const struct sfs_str text = sfs_json_as_str(flag);

	if (!text.data)
		return json_object_get_boolean(flag);
	return text.len && !sfs_str_is_nocase(text, "false") && !sfs_str_is(text, "0");
}

static bool holds(const char *condition, const json_object *arguments)
{
	const char *equals = strchr(condition, '=');

	if (!equals)
		return is_set(sfs_json_get(arguments, condition));

	char *name = sfs_strndup(condition, (size_t)(equals - condition));
	const bool is_so = sfs_json_is(arguments, name, equals + 1);

	free(name);
	return is_so;
}

static unsigned fit_of_one(const struct sfs_tool *tool, const json_object *outer,
			   const json_object *one)
{
	const bool has_path = *sfs_json_as_text(argument(one, tool->path)) ||
			      *sfs_json_as_text(argument(outer, tool->path));
	const json_object *text = text_argument(tool, one);

	if ((tool->path && !has_path) ||
	    (tool->old && !sfs_json_is_string(argument(one, tool->old))) ||
	    (tool->text && (sfs_tool_changes_files(tool) ? !sfs_json_is_string(text) : !text)))
		return 0;
	return 1 + has_path + !!tool->text + !!tool->old + !!argument(one, tool->every) +
	       !!argument(outer, tool->dir) + tool->takes_patches;
}

unsigned sfs_tool_fit(const struct sfs_tool *tool, const json_object *arguments)
{
	enum {
		CONDITION_WEIGHT = 8 /* more than all arguments together */
	};
	const json_object *list = argument(arguments, tool->edits);
	const json_object *one = sfs_json_is_array(list) ? sfs_json_at(list, 0) : list;
	const unsigned fit = fit_of_one(tool, arguments, tool->edits ? one : arguments);

	if (!fit || !tool->when)
		return fit;
	return holds(tool->when, arguments) ? fit + CONDITION_WEIGHT : 0;
}

static void read_one(struct sfs_edits *out, const struct sfs_tool *tool, const json_object *outer,
		     const json_object *one)
{
	static const enum sfs_edit_kind kinds[] = {
		[SFS_TOOL_WRITES] = SFS_EDIT_WRITE,   [SFS_TOOL_EDITS] = SFS_EDIT_REPLACE,
		[SFS_TOOL_APPENDS] = SFS_EDIT_APPEND, [SFS_TOOL_INSERTS] = SFS_EDIT_INSERT,
		[SFS_TOOL_ALTERS] = SFS_EDIT_ALTER,   [SFS_TOOL_DELETES] = SFS_EDIT_DELETE,
	};
	const char *own_path = sfs_json_as_text(argument(one, tool->path));
	const struct sfs_str path =
		sfs_str(*own_path ? own_path : sfs_json_as_text(argument(outer, tool->path)));
	const struct sfs_str text = sfs_json_as_str(text_argument(tool, one));

	if (tool->use == SFS_TOOL_PATCHES) {
		sfs_patch_read(out, text, path);
	} else if (path.len && !fit_of_one(tool, outer, one)) {
		sfs_edits_add(out, SFS_EDIT_ALTER, path);
	} else if (path.len) {
		struct sfs_edit *edit = sfs_edits_add(
			out, tool->by_lines ? SFS_EDIT_LINES : kinds[tool->use], path);

		sfs_buf_add_str(&edit->old, sfs_json_as_str(argument(one, tool->old)));
		sfs_buf_add_str(&edit->text, text);
		edit->every = is_set(argument(one, tool->every));
		edit->takes_newline = tool->takes_newline;
	}
}

static void place_in(char **path, struct sfs_str dir)
{
	if (!dir.len || **path == '/' || strstr(*path, ":\\"))
		return;

	char *joined = sfs_sprintf("%.*s/%s", SFS_STR_ARG(dir), *path);

	free(*path);
	*path = joined;
}

static void place_all_in(struct sfs_edits *edits, size_t first, struct sfs_str dir)
{
	for (size_t i = first; i < edits->count; i++) {
		struct sfs_edit *edit = &edits->items[i];

		place_in(&edit->path, dir);
		if (edit->kind != SFS_EDIT_MOVE)
			continue;

		char *target = sfs_buf_detach(&edit->text);

		place_in(&target, dir);
		sfs_buf_puts(&edit->text, target);
		free(target);
	}
}

struct sfs_str sfs_tool_script(const struct sfs_tool *tool, const json_object *arguments)
{
	const json_object *command = text_argument(tool, arguments);
	const size_t words = sfs_json_count(command);

	return sfs_json_as_str(words ? sfs_json_at(command, words - 1) : command);
}

/* Either the words `apply_patch PATCH`, or a script `[cd DIR &&] apply_patch <<EOF`. */
static void read_command(struct sfs_edits *out, const json_object *command, struct sfs_str last)
{
	const size_t words = sfs_json_count(command);
	const size_t first = out->count;
	struct sfs_str script = words == 2 ? sfs_json_as_str(sfs_json_at(command, 0)) : last;
	struct sfs_str dir = { 0 };

	script = sfs_str_trim(script);
	if (sfs_str_take(&script, "cd ") && sfs_str_split(&script, '&', &dir)) {
		sfs_str_take(&script, "&");
		script = sfs_str_trim(script);
		dir = sfs_str_trim(dir);
		if (!(sfs_str_take(&dir, "'") && sfs_str_take_end(&dir, "'")) &&
		    sfs_str_take(&dir, "\""))
			sfs_str_take_end(&dir, "\"");
	}
	if ((sfs_str_starts(script, "apply_patch") || sfs_str_starts(script, "applypatch")) &&
	    sfs_str_contains(last, SFS_PATCH_BEGIN))
		sfs_patch_read(out, last, SFS_STR(""));
	place_all_in(out, first, dir);
}

void sfs_edits_read(struct sfs_edits *out, const struct sfs_tool *tool,
		    const json_object *arguments)
{
	const json_object *list = argument(arguments, tool->edits);
	const size_t first = out->count;

	if (tool->takes_patches)
		read_command(out, text_argument(tool, arguments), sfs_tool_script(tool, arguments));
	else if (sfs_tool_changes_files(tool) && !sfs_json_is_array(list))
		read_one(out, tool, arguments, list ? list : arguments);
	SFS_JSON_EACH (one, list)
		read_one(out, tool, arguments, one);
	place_all_in(out, first, sfs_json_as_str(argument(arguments, tool->dir)));
}
