#include "tests/support/reading.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>

#include "core/base/path.h"

const char *discovered(const char *agent)
{
	struct sfs_strings dirs = { 0 };
	struct sfs_buf text = { 0 };

	sfs_layout_dirs(&dirs, &sfs_agent_find(sfs_str(agent))->layout);
	SFS_EACH (dir, &dirs) {
		const char *rest = sfs_path_within(*dir, sfs_env("HOME"));

		sfs_buf_printf(&text, "%s%s%s", text.len ? " " : "", rest ? "~/" : "",
			       rest ? rest : *dir);
	}
	sfs_strings_release(&dirs);
	return keep(sfs_buf_detach(&text));
}

void write_zip(const char *relative, const char *const *members)
{
	struct archive *zip = archive_write_new();

	archive_write_set_format_zip(zip);
	assert_int_equal(archive_write_open_filename(zip, scratch(relative)), ARCHIVE_OK);
	for (; *members; members += 2) {
		struct archive_entry *entry = archive_entry_new();

		archive_entry_set_pathname(entry, members[0]);
		archive_entry_set_mode(entry, AE_IFREG | 0600);
		assert_int_equal(archive_write_header(zip, entry), ARCHIVE_OK);
		assert_int_equal(archive_write_data(zip, members[1], strlen(members[1])),
				 strlen(members[1]));
		archive_entry_free(entry);
	}
	assert_int_equal(archive_write_free(zip), ARCHIVE_OK);
}

static struct reading read_source(const struct sfs_source *source)
{
	struct reading reading = { .conversation = sfs_conversation_new(NULL, NULL) };

	sfs_source_copy(&reading.source, source);
	assert_ok(sfs_agent_read(reading.conversation, source));
	return reading;
}

/* Reads each session into `ids`, and keeps the one called `wanted`. */
static struct reading read_all(struct sfs_strings *ids, const char *agent, const char *dir,
			       const char *wanted)
{
	struct sfs_scan scan = { .agent = sfs_agent_find(sfs_str(agent)), .root = scratch(dir) };
	struct reading found = { 0 };

	assert_non_null(scan.agent);
	sfs_agent_scan(&scan);
	for (size_t i = 0; i < scan.found.count; i++) {
		struct reading reading = read_source(&scan.found.items[i]);

		sfs_strings_add(ids, reading.conversation->meta.id);
		SFS_EACH (part, &reading.conversation->parts)
			sfs_scan_add(&scan, reading.source.path)->part = sfs_strdup(*part);
		if (!found.conversation && sfs_same(reading.conversation->meta.id, wanted))
			found = reading;
		else
			reading_release(&reading);
	}
	sfs_scan_release(&scan);
	return found;
}

const char *session_ids(const char *agent, const char *dir)
{
	struct sfs_strings ids = { 0 };
	struct sfs_buf text = { 0 };

	read_all(&ids, agent, dir, NULL);
	sfs_strings_sort(&ids);
	SFS_EACH (id, &ids)
		sfs_buf_printf(&text, "%s%s", text.len ? " " : "", *id);
	sfs_strings_release(&ids);
	return keep(sfs_buf_detach(&text));
}

struct reading read_session(const char *agent, const char *dir, const char *id)
{
	struct sfs_strings ids = { 0 };
	const struct reading reading = read_all(&ids, agent, dir, id);

	sfs_strings_release(&ids);
	assert_non_null(reading.conversation);
	return reading;
}

struct reading peek_session(const char *agent, const char *dir, const char *id)
{
	struct reading reading = read_session(agent, dir, id);

	sfs_conversation_free(reading.conversation);
	reading.conversation = sfs_conversation_new(NULL, NULL);
	reading.conversation->peek = true;
	assert_ok(sfs_agent_read(reading.conversation, &reading.source));
	return reading;
}

/* What a shared index says comes with a scan. */
static void renew_index_entry(struct sfs_source *source)
{
	struct sfs_scan scan = { .agent = source->agent, .root = source->root };

	sfs_agent_scan(&scan);
	SFS_EACH (found, &scan.found)
		if (sfs_same(found->path, source->path))
			sfs_set_string(&source->index_entry, found->index_entry);
	sfs_scan_release(&scan);
}

bool read_on(struct reading *reading)
{
	renew_index_entry(&reading->source);
	if (reading->conversation->feed && !sfs_agent_read(reading->conversation, &reading->source))
		return true;

	const struct reading anew = read_source(&reading->source);

	reading_release(reading);
	*reading = anew;
	return false;
}

void reading_release(struct reading *reading)
{
	sfs_conversation_free(reading->conversation);
	sfs_source_release(&reading->source);
}

static void load_path(struct sfs_messages *newest_first, const struct reading *reading, sfs_id tip)
{
	while (tip) {
		struct sfs_message *message = sfs_messages_add(newest_first);

		assert_true(sfs_conversation_get(message, reading->conversation, tip));
		tip = message->parent;
	}
}

static void outline(struct sfs_buf *out, const struct sfs_message *message)
{
	sfs_buf_puts(out, sfs_role_name(message->role));
	if (message->kind)
		sfs_buf_printf(out, "/%s", sfs_kind_name(message->kind));
	sfs_buf_puts(out, message->is_error ? "!:" : ":");
	if (message->said.len)
		sfs_buf_printf(out, " [%s]", message->said.data);
	if (message->reasoning.len)
		sfs_buf_printf(out, " (%s)", message->reasoning.data);
	if (message->content.len && message->kind != SFS_GAP)
		sfs_buf_printf(out, " %s", message->content.data);
	SFS_EACH (call, &message->calls)
		sfs_buf_printf(out, " {%s %s}", call->name, call->arguments);
	SFS_EACH (attachment, &message->attachments)
		sfs_buf_printf(out, " <%s>", attachment->media_type);
}

const char *path_to(const struct reading *reading, sfs_id tip)
{
	struct sfs_messages path = { 0 };
	struct sfs_buf text = { 0 };

	load_path(&path, reading, tip);
	for (size_t i = path.count; i--;) {
		outline(&text, &path.items[i]);
		sfs_buf_puts(&text, i ? " | " : "");
	}
	sfs_messages_release(&path);
	return keep(sfs_buf_detach(&text));
}

const char *active_path(const struct reading *reading)
{
	return path_to(reading, reading->conversation->shown_tip);
}

const char *other_paths(const struct reading *reading)
{
	struct sfs_map parents = { 0 };
	struct sfs_buf text = { 0 };

	SFS_EACH (item, &reading->conversation->items)
		sfs_map_mark(&parents, item->parent);
	SFS_EACH (item, &reading->conversation->items)
		if (!sfs_map_find(&parents, item->id) &&
		    item->id != reading->conversation->shown_tip)
			sfs_buf_printf(&text, "%s%s", text.len ? "\n" : "",
				       path_to(reading, item->id));
	sfs_map_release(&parents);
	return keep(sfs_buf_detach(&text));
}

struct sfs_message message_at(const struct reading *reading, size_t n)
{
	struct sfs_messages path = { 0 };
	struct sfs_message message = { 0 };

	load_path(&path, reading, reading->conversation->shown_tip);
	assert_in_range(n, 1, path.count);
	if (path.items) {
		message = path.items[path.count - n];
		path.items[path.count - n] = (struct sfs_message){ 0 };
	}
	sfs_messages_release(&path);
	return message;
}

const char *problems_of(const struct reading *reading)
{
	struct sfs_buf text = { 0 };

	SFS_EACH (problem, &reading->conversation->problems)
		sfs_buf_printf(&text, "%s%" PRIu64 ": %s", text.len ? "\n" : "", problem->line,
			       problem->cause);
	return keep(sfs_buf_detach(&text));
}

const char *unknown_types_of(const struct reading *reading)
{
	struct sfs_buf text = { 0 };

	SFS_EACH (type, &reading->conversation->unknown)
		sfs_buf_printf(&text, "%s%s=%ju", text.len ? " " : "", type->name,
			       (uintmax_t)type->count);
	return keep(sfs_buf_detach(&text));
}
