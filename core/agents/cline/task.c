/* A task: its history in order, with the screen's requests matched to the replies. */
#include "core/agents/cline/cline.h"

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/base/utf8.h"
#include "core/message/message_json.h"
#include "core/reader/flat.h"

/* A list that does not parse and has lain for this long is damaged, and not being written. */
#define WRITING_TIME (5 * SFS_SECOND)

struct reader {
	struct sfs_cline_task task;
	struct sfs_cline_screen screen;
	size_t request; /* the first that no reply has taken */
	bool has_turn;	/* what that request sent has been read from the history */
};

/* The elements of a damaged list, as far as they are whole. */
static json_object *salvage(const struct sfs_files *files, const char *path)
{
	json_object *list = json_object_new_array();
	struct sfs_buf bytes = { 0 };
	struct sfs_buf text = { 0 };

	sfs_files_read(&bytes, files, path);
	sfs_utf8_from_file(&text, sfs_buf_str(&bytes));

	struct sfs_str rest = sfs_str_trim(sfs_buf_str(&text));

	for (json_object *element; sfs_str_take(&rest, sfs_json_count(list) ? "," : "[") &&
				   !sfs_json_take(&element, &rest);
	     rest = sfs_str_trim(rest))
		sfs_json_push(list, element);
	sfs_buf_release(&bytes);
	sfs_buf_release(&text);
	return list;
}

static bool is_being_written(const struct sfs_files *files, const char *path)
{
	struct stat st;

	return !files && sfs_files_stat(&st, NULL, path) &&
	       llabs(sfs_now() - sfs_time_from_timespec(st.st_mtim)) < WRITING_TIME;
}

/* Gives what can be had of a list, and the error if that is not all. The caller releases it. */
static int load_list(json_object **out, struct sfs_conversation *conversation, const char *path)
{
	int err = sfs_conversation_load(out, conversation, path);

	if (!err && !sfs_json_is_array(*out))
		err = sfs_fail(EINVAL, "%s: it is not a list of messages", path);
	if (err && err != -ENOENT) {
		char *cause = sfs_strdup(sfs_error_text(err));

		sfs_conversation_warn(conversation, sfs_problem_cause(err, path));
		json_object_put(*out);
		*out = salvage(conversation->files, path);
		sfs_error_set(-err, "%s", cause);
		free(cause);
	}
	return err;
}

/* The forks give each message a time. Cline gives it nothing but its place. */
static sfs_id id_of(const json_object *record, size_t place)
{
	const sfs_time time = sfs_json_time(record, "ts");
	const uint64_t role =
		sfs_hash(sfs_json_flag(record, "isSummary"), sfs_json_str(record, "role"));
	char *content = time ? NULL : sfs_json_print(sfs_json_get(record, "content"));
	const uint64_t hash =
		sfs_hash(sfs_hash_number(role, time ? (uint64_t)time : place), sfs_str(content));

	free(content);
	return sfs_id_from_hash(hash);
}

/* Whether the next request is one for the reply at `place`. Retries make several. */
static bool is_request_for(const struct reader *self, size_t place, sfs_time time, bool is_first)
{
	if (self->request >= self->screen.requests.count)
		return false;

	const struct sfs_cline_request *request = &self->screen.requests.items[self->request];

	if (time && request->time)
		return request->time < time;
	return request->reply >= 0 ? (size_t)request->reply <= place : is_first;
}

static void read_reply(struct reader *self, const json_object *record, size_t place)
{
	const json_object *model = sfs_json_get(record, "modelInfo");
	const json_object *metrics = sfs_json_get(record, "metrics");
	const json_object *tokens = sfs_json_get(metrics, "tokens");
	const sfs_time time = sfs_json_time(record, "ts");
	struct sfs_message reply = { .id = id_of(record, place), .time = time };

	sfs_cline_add_blocks(&reply, sfs_json_get(record, "content"), true);
	if (!reply.reasoning.len)
		sfs_add_paragraph(&reply.reasoning, sfs_json_str(record, "reasoning_content"));
	for (bool is_first = true; is_request_for(self, place, time, is_first); is_first = false)
		sfs_cline_screen_complete(&reply, &self->screen, self->request++);
	if (sfs_usage_is_empty(&reply.usage))
		reply.usage = (struct sfs_usage){ .input = sfs_json_amount(tokens, "prompt"),
						  .output = sfs_json_amount(tokens, "completion"),
						  .cache_read = sfs_json_amount(tokens, "cached"),
						  .cost = sfs_json_number(metrics, "cost") };
	if (sfs_json_text(model, "modelId")) {
		sfs_set_string(&self->task.model, sfs_json_text(model, "modelId"));
		sfs_set_string(&self->task.provider, sfs_json_text(model, "providerId"));
	}
	sfs_cline_append_reply(&self->task, &reply);
	self->has_turn = false;
}

static void read_turn(struct reader *self, const json_object *record, size_t place)
{
	sfs_time time = sfs_json_time(record, "ts");

	if (!time && is_request_for(self, place + 1, 0, true))
		time = self->screen.requests.items[self->request].time;
	sfs_cline_read_turn(&self->task, sfs_json_get(record, "content"), id_of(record, place),
			    time);
	self->has_turn = true;
}

/* Reads from the screen each request that was over before `time`, or all that are left for 0. */
static void read_lost(struct reader *self, sfs_time time)
{
	const struct sfs_cline_screen *screen = &self->screen;

	for (; self->request < screen->requests.count; self->request++) {
		if (time && (self->request + 1 == screen->requests.count ||
			     screen->requests.items[self->request + 1].time > time))
			return;
		if (!self->has_turn)
			sfs_cline_screen_read_turn(&self->task, screen, self->request);
		sfs_cline_screen_read_reply(&self->task, screen, self->request);
		self->has_turn = false;
	}
}

/* Releases that give a summary no `condenseId` delete what it replaces. It has the next time. */
static void read_summary(struct reader *self, const json_object *history, size_t place)
{
	const json_object *record = sfs_json_at(history, place);
	struct sfs_message summary = { .id = id_of(record, place),
				       .time = sfs_json_time(record, "ts"),
				       .role = SFS_SYSTEM,
				       .kind = SFS_COMPACTION };

	if (!sfs_json_get(record, "condenseId") && summary.time) {
		read_lost(self, summary.time);
		if (!self->has_turn && self->request < self->screen.requests.count &&
		    sfs_json_is(sfs_json_at(history, place + 1), "role", "assistant"))
			sfs_cline_screen_read_turn(&self->task, &self->screen, self->request);
	}
	sfs_cline_add_blocks(&summary, sfs_json_get(record, "content"), false);
	sfs_conversation_append(self->task.conversation, &summary);
}

static void read_history(struct reader *self, const json_object *history)
{
	static const char *const left_out[] = { "reasoning", NULL }; /* it is encrypted */
	struct sfs_conversation *conversation = self->task.conversation;

	for (size_t place = 0; place < sfs_json_count(history); place++) {
		const json_object *record = sfs_json_at(history, place);

		if (sfs_json_flag(record, "isSummary"))
			read_summary(self, history, place);
		else if (sfs_json_is(record, "role", "assistant") &&
			 !sfs_json_flag(record, "isTruncationMarker"))
			read_reply(self, record, place);
		else if (sfs_json_text(record, "role"))
			read_turn(self, record, place);
		else if (sfs_json_text(record, "type"))
			sfs_conversation_pass_over(conversation, sfs_json_str(record, "type"),
						   record, left_out);
		else
			sfs_conversation_damage(conversation, "a message has no role");
	}
}

/* The newest releases of Roo Code say what a task is; Cline says only which model it began with. */
static void read_details(struct reader *self, const struct sfs_source *source)
{
	struct sfs_meta *meta = &self->task.conversation->meta;
	char *dir = sfs_path_parent(source->path);
	json_object *details = sfs_flat_load_details(
		self->task.conversation, source->path,
		source->agent == &sfs_cline ? "task_metadata.json" : "history_item.json");
	const json_object *model = sfs_json_at(sfs_json_get(details, "model_usage"), 0);

	sfs_set_string(&meta->id, sfs_path_name(dir));
	sfs_set_string(&meta->cwd, sfs_json_text(details, "workspace"));
	sfs_set_string(&meta->parent, sfs_json_text(details, "parentTaskId"));
	sfs_set_string(&meta->root, sfs_json_text(details, "rootTaskId"));
	meta->subagent = meta->parent != NULL;
	sfs_set_string(&self->task.model, sfs_json_text(model, "model_id"));
	sfs_set_string(&self->task.provider, sfs_json_text(model, "model_provider_id"));
	json_object_put(details);
	free(dir);
}

/* Cline names a task after the millisecond in which it began. */
static void note_times(struct sfs_meta *meta, const json_object *entries)
{
	uint64_t start;

	if (!meta->created && strlen(meta->id) == strlen("1700000000000") &&
	    sfs_str_to_number(sfs_str(meta->id), &start))
		meta->created = (sfs_time)start;
	sfs_flat_note_times(meta, 0,
			    sfs_json_time(sfs_json_at(entries, sfs_json_count(entries) - 1), "ts"));
}

int sfs_cline_read_task(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	struct reader self = { .task.conversation = conversation };
	char *screen_path = sfs_path_beside(source->path, SFS_CLINE_SCREEN);
	json_object *history;
	json_object *entries = NULL;
	int err = load_list(&history, conversation, source->path);
	char *cause = sfs_strdup(sfs_error_text(err));
	const bool is_screen = sfs_same(source->path, screen_path) ||
			       sfs_json_text(sfs_json_at(history, 0), "say");

	if (is_screen) {
		entries = history;
		history = NULL;
	} else {
		load_list(&entries, conversation, screen_path);
	}
	sfs_cline_screen_open(&self.screen, entries, source->agent != &sfs_cline);
	if (err && (err == -ENOENT || is_being_written(source->files, source->path) ||
		    !(sfs_json_count(history) + sfs_json_count(entries)))) {
		sfs_error_set(-err, "%s", cause);
	} else {
		read_details(&self, source);
		sfs_conversation_at(conversation, source->path, 0);
		read_history(&self, history);
		if (err || !history) {
			read_lost(&self, 0);
			if (!self.has_turn)
				sfs_cline_screen_read_turn(&self.task, &self.screen, self.request);
		}
		note_times(&conversation->meta, entries);
		err = 0;
	}
	sfs_cline_screen_release(&self.screen);
	sfs_strings_release(&self.task.open_ids);
	sfs_strings_release(&self.task.open_names);
	free(self.task.model);
	free(self.task.provider);
	json_object_put(history);
	free(screen_path);
	free(cause);
	return err;
}
