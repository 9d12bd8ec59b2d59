#include "core/actions/import.h"

#include "core/agents/marks.h"
#include "core/base/error.h"
#include "core/base/path.h"
#include "core/base/utf8.h"
#include "core/export/request.h"
#include "core/session/archive.h"
#include "core/session/foreign.h"
#include "core/session/keep.h"
#include "core/views/markdown.h"
#include "core/views/measure.h"
#include "core/views/parse.h"

/* What a file holds: a list of messages, or else a conversation from an archive or an agent. */
struct contents {
	struct sfs_messages messages;
	struct sfs_conversation *conversation;
	json_object *ending;
	struct sfs_source source;
	struct sfs_str bytes;
};

static bool has_heading(struct sfs_str text)
{
	for (struct sfs_str line; sfs_str_split(&text, '\n', &line);)
		if (sfs_markdown_classify(line).type == SFS_LINE_HEADING)
			return true;
	return false;
}

static int read_markdown(struct sfs_messages *out, struct sfs_str text)
{
	const struct sfs_state empty = { .graph = sfs_graph_new(NULL, NULL, NULL, "", 0) };
	const int err = sfs_parse_transcript(out, &empty, text);

	sfs_graph_drop(empty.graph);
	return err;
}

static int read_request(struct sfs_messages *out, struct sfs_str text)
{
	json_object *body;
	int err = sfs_json_parse_file(&body, text);

	if (!err)
		err = sfs_request_read(out, body);
	json_object_put(body);
	return err;
}

static int read_lines(struct sfs_messages *out, struct sfs_str text)
{
	return sfs_parse_jsonl(out, text, 1);
}

/* The formats that are just a list of messages. */
static const struct list_format {
	const char *name;
	int (*read)(struct sfs_messages *out, struct sfs_str text);
} list_formats[] = {
	{ SFS_PLAIN_FORMAT, read_lines },
	{ "markdown", read_markdown },
	{ "openai", read_request },
	{ "anthropic", read_request },
};

#define ARCHIVE_FORMAT "sesfs"

void sfs_import_formats(struct sfs_strings *out)
{
	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++)
		if ((*agent)->marks->path)
			sfs_strings_add(out, (*agent)->name);
	for (size_t i = 0; i < SFS_COUNT(list_formats); i++)
		sfs_strings_add(out, list_formats[i].name);
	sfs_strings_add(out, ARCHIVE_FORMAT);
}

/* For a file that is no agent's. `first` is the JSON value that the text starts with, or NULL. */
static const char *guess_format(struct sfs_str text, const json_object *first)
{
	const struct sfs_str start = sfs_str_trim(text);
	const bool looks_like_json = sfs_str_starts(start, "{") || sfs_str_starts(start, "[");

	if (sfs_json_get(first, SFS_ARCHIVE_KEY))
		return ARCHIVE_FORMAT;
	if (sfs_json_get(first, "role"))
		return SFS_PLAIN_FORMAT;
	if (has_heading(text))
		return "markdown";
	return sfs_json_is_array(first) || sfs_json_get(first, "messages") ||
			       (looks_like_json && !first)
		       ? "openai"
		       : NULL;
}

/* A file on its own is shown to the agent's reader under the name that it expects. */
static int read_agents_file(struct contents *contents, const struct sfs_agent_file *file,
			    const char *path)
{
	if (!sfs_find_in_place(&contents->source, file, path))
		contents->source = (struct sfs_source){
			.agent = file->agent,
			.files = sfs_bundle_of_bytes(path, file->usual_path, &contents->bytes),
			.root = sfs_strdup(path),
			.path = sfs_path_join(path, file->usual_path),
		};

	const int err = sfs_foreign_read(&contents->conversation, &contents->source, sfs_measure);

	if (err) /* the caller names the file as the user did */
		return sfs_fail(-err, "%s", sfs_problem_cause(err, contents->source.path));
	sfs_set_string(&contents->conversation->meta.source, path);
	return 0;
}

static int read_document(struct contents *contents, struct sfs_str text, const char *format)
{
	int err = sfs_check_text(text, 1);

	if (err)
		return err;
	for (size_t i = 0; i < SFS_COUNT(list_formats); i++)
		if (sfs_same(format, list_formats[i].name))
			return list_formats[i].read(&contents->messages, text);
	if (!sfs_same(format, ARCHIVE_FORMAT))
		return sfs_fail(
			EINVAL,
			"this is no session that sesfs knows: not an agent's file, a list "
			"of messages, an archive, or Markdown with headings such as \"## user\"");
	err = sfs_foreign_new(&contents->conversation, sfs_measure);
	if (!err)
		err = sfs_archive_read(contents->conversation, &contents->ending, text);
	if (!err && !sfs_is_session_id(contents->conversation->meta.id))
		err = sfs_fail(EINVAL, "line 1: the session's id is unfit for a file's name");
	return err;
}

static int read_contents(struct contents *contents, const char *path, const char *format)
{
	struct sfs_agent_file file = { sfs_agent_find(sfs_str(format)) };
	json_object *first = NULL;
	struct sfs_buf text = { 0 };
	int err = 0;

	sfs_utf8_from_file(&text, contents->bytes);

	struct sfs_str rest = sfs_buf_str(&text);

	sfs_json_take(&first, &rest);

	/* An archive, or a copy of messages.jsonl, can have any members. */
	const bool is_ours = sfs_json_get(first, SFS_ARCHIVE_KEY) || sfs_json_get(first, "n");

	if (sfs_str_starts(contents->bytes, "PK\3\4"))
		err = sfs_fail(
			EINVAL,
			"it is a zip; `sesfs keep --all --source FORMAT=FILE` takes its sessions");
	else if (format ? file.agent != NULL : !is_ours)
		err = sfs_recognise_file(&file, contents->bytes, sfs_buf_str(&text));
	if (!err && file.agent)
		err = read_agents_file(contents, &file, path);
	else if (!err)
		err = read_document(contents, sfs_buf_str(&text),
				    format ? format : guess_format(sfs_buf_str(&text), first));
	if (!err && !contents->ending &&
	    !(contents->conversation ? contents->conversation->items.count
				     : contents->messages.count))
		err = sfs_fail(ENODATA, "there are no messages in it");
	json_object_put(first);
	sfs_buf_release(&text);
	free(file.usual_path);
	return err;
}

/* A list has no id of its own, so it gets one from what it says. */
static char *id_of(const struct contents *contents)
{
	struct sfs_buf said = { 0 };

	if (contents->conversation)
		return sfs_strdup(contents->conversation->meta.id);
	SFS_EACH (message, &contents->messages)
		sfs_buf_puts(&said, sfs_hex(sfs_message_fingerprint(message), 16).text);

	const struct sfs_word hex = sfs_digest(sfs_buf_str(&said));

	sfs_buf_release(&said);
	return sfs_sprintf("%.8s-%.4s-8%.3s-8%.3s-%.12s", hex.text, hex.text + 8, hex.text + 13,
			   hex.text + 17, hex.text + 20);
}

static int add_messages(struct sfs_change *change, struct sfs_messages *messages)
{
	if (change->state->meta.journaled)
		return 0;
	sfs_change_create(change, &(struct sfs_meta){ .created = messages->items[0].time });
	return sfs_change_append(change, SFS_MAIN, messages);
}

/* It becomes a kept session, like one whose file the agent has deleted. */
static int keep_agents_file(struct sfs_session *session, const struct contents *contents)
{
	sfs_session_follow(session, contents->conversation, &contents->source);

	const int err = sfs_session_keep(session);

	sfs_session_follow(session, NULL, NULL);
	return err;
}

static int add_contents(struct sfs_session *session, struct contents *contents)
{
	struct sfs_change change;

	if (contents->source.agent && !session->conversation && !session->state->meta.journaled)
		return keep_agents_file(session, contents);

	int err = sfs_change_begin(&change, session, "import");

	if (!err && contents->ending)
		sfs_change_take_archive(&change, contents->conversation, contents->ending);
	else if (!err && contents->conversation)
		sfs_change_take_in(&change, contents->conversation);
	else if (!err)
		err = add_messages(&change, &contents->messages);
	return sfs_change_end(&change, err);
}

static int add_to_session(struct sfs_import *out, struct sfs_catalog *catalog,
			  struct contents *contents)
{
	char *id = id_of(contents);
	struct sfs_session *session;

	out->card = sfs_catalog_card(catalog, id);
	free(id);

	int err = sfs_card_lock(&session, out->card);

	if (err)
		return err;

	const uint64_t entries = session->journal.entries;

	err = add_contents(session, contents);
	out->has_added = session->journal.entries != entries;
	return sfs_card_finish(out->card, err);
}

int sfs_import(struct sfs_import *out, struct sfs_catalog *catalog, const char *path,
	       struct sfs_str bytes, const char *format)
{
	struct contents contents = { .bytes = bytes };
	int err = read_contents(&contents, path, format);

	if (!err)
		err = add_to_session(out, catalog, &contents);
	if (!err && contents.conversation)
		sfs_problems_add_all(&out->problems, &contents.conversation->problems);
	sfs_messages_release(&contents.messages);
	sfs_conversation_free(contents.conversation);
	json_object_put(contents.ending);
	sfs_source_release(&contents.source);
	return err ? sfs_fail_within(err, "%s", path) : 0;
}
