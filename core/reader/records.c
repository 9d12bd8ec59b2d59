#include "core/reader/records.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/lines.h"
#include "core/base/utf8.h"
#include "core/message/name.h"
#include "core/reader/decoder.h"

enum {
	BLOCK_SIZE = 64 * 1024,
	MARK_MAX = 32,
	PEEK_SIZE = 64 * 1024, /* a file this small is read whole even for a peek */
};

struct sfs_feed {
	const struct sfs_record_reader *reader;
	void *state;
	bool started, decoded;
	bool is_hashed;	       /* without `hash`, a file that grows is read anew */
	uint64_t offset, line; /* of the last whole record, and the lines finished before there */
	uint64_t hash;	       /* of the lines before `offset` */
	struct stat file;
};

static struct sfs_str skip_filler(struct sfs_str text)
{
	static const char filler[] = " \t\r\x1a"; /* and its NUL */

	for (;;) {
		if (text.len && memchr(filler, text.data[0], sizeof(filler)))
			text = sfs_str_skip(text, 1);
		else if (!sfs_str_take(&text, SFS_UTF8_BOM))
			return text;
	}
}

/*
 * After a crash, a record that was cut short runs into the next: after NULs, or directly. Finds
 * where a record starts that reaches the end of the line; those inside the torn one do not.
 */
static struct sfs_str skip_damage(struct sfs_str text)
{
	const char *nul = memchr(text.data, '\0', text.len);
	size_t depth = 0;
	bool in_string = false;

	if (nul)
		return sfs_str_skip(text, (size_t)(nul - text.data) + 1);
	for (size_t i = text.len; i-- > 1;) {
		const char c = text.data[i];
		size_t slashes = 0;

		while (c == '"' && slashes < i && text.data[i - 1 - slashes] == '\\')
			slashes++;
		if (c == '"' && slashes % 2 == 0)
			in_string = !in_string;
		else if (!in_string && c == '}')
			depth++;
		else if (!in_string && c == '{' && depth && !--depth)
			return strchr(":[,", text.data[i - 1]) ? SFS_STR("")
							       : sfs_str_skip(text, i);
	}
	return SFS_STR("");
}

/* Whether every record on a line that lacks its LF is there to its end. */
static bool is_finished(struct sfs_str text)
{
	for (text = skip_filler(text); text.len; text = skip_filler(text)) {
		json_object *record;

		if (sfs_json_take(&record, &text))
			return false;
		json_object_put(record);
	}
	return true;
}

static int take_sifted(json_object **out, struct sfs_str *text, const struct sfs_feed *feed,
		       struct sfs_buf *scratch)
{
	const struct sfs_record_reader *reader = feed->reader;
	const struct sfs_str whole = *text;
	const int err = sfs_json_take_sifted(out, text, reader->sieve(feed->state), scratch);

	if (err || !reader->wants_whole(*out))
		return err;
	json_object_put(*out);
	*text = whole;
	return sfs_json_take(out, text);
}

static void read_line(struct sfs_conversation *conversation, const struct sfs_feed *feed,
		      struct sfs_str text, struct sfs_buf *scratch)
{
	struct sfs_buf repaired = { 0 };

	if (!sfs_conversation_check_text(conversation, text)) {
		sfs_utf8_repair(&repaired, text);
		text = sfs_buf_str(&repaired);
	}
	for (text = skip_filler(text); text.len; text = skip_filler(text)) {
		json_object *record;
		int err = feed->reader->sieve && !conversation->dossier
				  ? take_sifted(&record, &text, feed, scratch)
				  : sfs_json_take(&record, &text);

		if (!err && !sfs_json_is_object(record))
			err = sfs_fail(EINVAL, "a record is not a JSON object");
		if (err) {
			sfs_conversation_damage(conversation, sfs_error_text(err));
			text = text.len ? skip_damage(text) : text;
		} else {
			feed->reader->record(feed->state, conversation, record);
			sfs_meta_note_title(&conversation->meta);
		}
		json_object_put(record);
	}
	sfs_buf_release(&repaired);
}

/* Looking for a few bytes costs a small part of parsing, and spares a session a change of name. */
static bool has_any(const struct sfs_input *file, const char *const marks[SFS_TITLE_MARKS])
{
	struct sfs_buf block = { 0 };
	bool has = false;

	for (uint64_t at = 0; !has && at < (uint64_t)file->st.st_size; at += BLOCK_SIZE) {
		sfs_buf_clear(&block);
		file->read(file->state, &block, at, BLOCK_SIZE + MARK_MAX);
		for (size_t i = 0; i < SFS_TITLE_MARKS && marks[i]; i++)
			has = has || sfs_str_contains(sfs_buf_str(&block), marks[i]);
	}
	sfs_buf_release(&block);
	return has;
}

/* Stands in for the time of the last message until the whole file has been read. */
static void peek_at_tail(struct sfs_conversation *conversation, const struct sfs_input *file)
{
	static const char key[] = "\"timestamp\":";
	struct sfs_buf tail = { 0 };
	sfs_time latest = 0;

	file->read(file->state, &tail, (uint64_t)SFS_MAX(file->st.st_size - BLOCK_SIZE, 0),
		   BLOCK_SIZE);
	for (struct sfs_str rest = sfs_buf_str(&tail), value;;) {
		const char *at = memmem(rest.data, rest.len, key, strlen(key));

		if (!at)
			break;
		rest = sfs_str_trim(sfs_str_skip(rest, (size_t)(at - rest.data) + strlen(key)));

		const char end = sfs_str_take(&rest, "\"") ? '"' : ',';

		if (sfs_str_split(&rest, end, &value))
			latest = SFS_MAX(latest, sfs_time_parse(value));
	}
	if (latest)
		conversation->meta.updated = latest;
	sfs_buf_release(&tail);
}

/* The LF of a last record may come later, and must not count as a line. */
static uint64_t hash_line(uint64_t hash, const struct sfs_line *line)
{
	return line->text.len ? sfs_hash(hash, line->text) : hash;
}

static int read_lines(struct sfs_conversation *conversation, struct sfs_feed *feed,
		      const char *path, struct sfs_input *file, uint64_t end)
{
	int result = feed->started ? 0 : sfs_input_decode(file);
	struct sfs_lines lines = { .offset = feed->offset,
				   .read = file->read,
				   .file = file->state };
	struct sfs_buf scratch = { 0 };
	struct sfs_line line;

	feed->started = true;
	feed->decoded = result > 0;
	if (conversation->peek && !result && !conversation->meta.subagent &&
	    *feed->reader->title_marks && feed->file.st_size > PEEK_SIZE)
		conversation->expects_title = has_any(file, feed->reader->title_marks);
	while (result >= 0 && (result = sfs_lines_next(&lines, &line)) > 0 && line.offset < end) {
		if (!line.terminated && (line.too_long || !is_finished(line.text)))
			break;
		sfs_conversation_at(conversation, path, feed->line + 1);
		if (line.too_long) {
			sfs_error_set(EFBIG, "a record is longer than the limit of %zu MiB",
				      SFS_RECORD_MAX / SFS_MIB);
			sfs_conversation_damage(conversation, sfs_error_text(-EFBIG));
		}
		if (!feed->reader->skips || !feed->reader->skips(feed->state, line.text))
			read_line(conversation, feed, line.text, &scratch);
		if (feed->is_hashed)
			feed->hash = hash_line(feed->hash, &line);
		feed->offset = line.end;
		feed->line += line.terminated;
		conversation->partial =
			feed->file.st_size > PEEK_SIZE && sfs_conversation_ends_peek(conversation);
		if (conversation->partial || conversation->spool.err)
			break;
	}
	if (result == -EBADMSG) {
		sfs_conversation_at(conversation, path, feed->line + 1);
		sfs_conversation_damage(conversation, sfs_error_text(result));
		result = 0;
	}
	if (feed->reader->pause)
		feed->reader->pause(feed->state, conversation);
	if (conversation->partial)
		conversation->meta.updated = sfs_time_from_timespec(file->st.st_mtim);
	if (conversation->partial && !feed->decoded)
		peek_at_tail(conversation, file);
	sfs_buf_release(&scratch);
	sfs_lines_release(&lines);
	return result < 0 ? sfs_fail_within(result, "%s", path) : 0;
}

/* A rewrite in place looks like an append from outside, so every byte read before is checked. */
static bool has_only_grown(const struct sfs_feed *feed, const struct sfs_input *file)
{
	const struct stat *now = &file->st;
	struct sfs_lines lines = { .read = file->read, .file = file->state };
	struct sfs_line line;
	uint64_t hash = 0;

	if (feed->decoded || !feed->is_hashed || now->st_ino != feed->file.st_ino ||
	    now->st_size <= feed->file.st_size)
		return false;
	while (lines.offset < feed->offset && sfs_lines_next(&lines, &line) > 0)
		hash = hash_line(hash, &line);

	/* Past it, only the LF of a last record may have come. */
	const bool same = hash == feed->hash && lines.offset >= feed->offset &&
			  lines.offset <= feed->offset + 1;

	sfs_lines_release(&lines);
	return same;
}

void *sfs_records_state(struct sfs_conversation *conversation,
			const struct sfs_record_reader *reader)
{
	if (!conversation->feed) {
		conversation->feed = sfs_alloc(sizeof(*conversation->feed));
		conversation->feed->reader = reader;
		conversation->feed->state = sfs_alloc(reader->state_size);
	}
	return conversation->feed->state;
}

bool sfs_records_resumed(const struct sfs_conversation *conversation)
{
	return conversation->feed && conversation->feed->started;
}

int sfs_records_follow(struct sfs_conversation *conversation, const char *path,
		       const struct sfs_record_reader *reader)
{
	struct sfs_input file;
	int err = sfs_files_open(&file, conversation->files, path);

	sfs_records_state(conversation, reader);

	struct sfs_feed *feed = conversation->feed;

	if (err || (feed->started && sfs_hash_stat(0, &file.st) == sfs_hash_stat(0, &feed->file))) {
		/* There is nothing new to read. */
	} else if (feed->started && !has_only_grown(feed, &file)) {
		err = -ESTALE;
	} else {
		feed->file = file.st;
		feed->is_hashed |=
			!conversation->peek &&
			sfs_now() - sfs_time_from_timespec(file.st.st_mtim) < SFS_STILL_WARM;
		sfs_conversation_withdraw(conversation);
		err = read_lines(conversation, feed, path, &file, UINT64_MAX);
	}
	sfs_input_close(&file);
	return err;
}

int sfs_records_read(struct sfs_conversation *conversation, const char *path, uint64_t end,
		     const struct sfs_record_reader *reader, void *state)
{
	/* The feed knows no size, so a peek does not stop it. */
	struct sfs_feed feed = { .reader = reader, .state = state };
	struct sfs_input file;
	int err = sfs_files_open(&file, conversation->files, path);

	if (!err)
		err = read_lines(conversation, &feed, path, &file, end);
	sfs_input_close(&file);
	return err;
}

void sfs_feed_free(struct sfs_feed *feed)
{
	if (!feed)
		return;
	if (feed->reader->release)
		feed->reader->release(feed->state);
	free(feed->state);
	free(feed);
}
