/*
 * The last layout: a folder a message, a file a field. The timelines give the order but not the
 * tree, since a fork's messages are listed under `main` too. What a prompt follows shows in its
 * payload, which repeats the conversation so far; the rest follow their submission's prompt.
 */
#include "core/agents/vlinder/vlinder.h"

#include "core/base/utf8.h"

#define NEXT_PROMPT "\nUser: "

struct fork {
	char *name;
	sfs_id tip;
	sfs_time time;
};

struct turn {
	sfs_id tip;
	git_oid folder; /* of its prompt; zero if it has none */
};

struct reader {
	struct sfs_conversation *conversation;
	git_repository *repository;
	git_tree *session;
	struct sfs_arena scratch; /* the fields of the message being read */
	struct sfs_map histories; /* hash of a conversation so far to its last message */
	struct sfs_map turns;	  /* hash of a submission to its struct turn */
	struct sfs_map listed;	  /* hashes of the folders' names */
	SFS_ARRAY(struct fork) forks;
	sfs_id main, latest;
};

/* A file's bytes, as a C string too; empty if there is none. */
static struct sfs_str bytes_of(struct reader *reader, const git_tree *folder, const char *name)
{
	const git_tree_entry *entry = folder ? git_tree_entry_byname(folder, name) : NULL;
	git_blob *blob;

	if (!entry)
		return SFS_STR("");
	if (git_blob_lookup(&blob, reader->repository, git_tree_entry_id(entry))) {
		sfs_conversation_damage(reader->conversation,
					"a file is missing from the repository");
		return SFS_STR("");
	}

	struct sfs_str bytes = sfs_vlinder_bytes(blob);

	bytes.data = sfs_arena_copy(&reader->scratch, bytes.data, bytes.len);
	git_blob_free(blob);
	return bytes;
}

static struct sfs_str field(struct reader *reader, const git_tree *folder, const char *name)
{
	return sfs_str_trim(bytes_of(reader, folder, name));
}

/* NULL if there is none. */
static git_tree *open_folder(const struct reader *reader, const char *name)
{
	const git_tree_entry *entry = git_tree_entry_byname(reader->session, name);
	git_tree *folder = NULL;

	if (entry)
		git_tree_lookup(&folder, reader->repository, git_tree_entry_id(entry));
	return folder;
}

static bool is_text(struct sfs_str bytes)
{
	return sfs_utf8_valid_len(bytes) == bytes.len;
}

static void set_payload(struct sfs_message *message, struct sfs_str payload)
{
	if (is_text(payload))
		sfs_add_paragraph(&message->content, payload);
	else
		sfs_message_attach(message, NULL, payload);
}

/* The input can itself hold "User: ", so a split counts only after a known conversation. */
static void read_prompt(const struct reader *reader, struct sfs_message *prompt,
			struct sfs_str payload)
{
	prompt->parent = 0;
	for (size_t at = payload.len; at--;) {
		struct sfs_str input = sfs_str_skip(payload, at);

		if (payload.data[at] != '\n' || !sfs_str_take(&input, NEXT_PROMPT))
			continue;

		const struct sfs_map_slot *history =
			sfs_map_find(&reader->histories, sfs_hash(0, sfs_str_head(payload, at)));

		if (history) {
			prompt->parent = history->number;
			set_payload(prompt, input);
			return;
		}
	}
	sfs_str_take(&payload, "User: ");
	set_payload(prompt, payload);
}

static void note_history(struct reader *reader, const struct turn *turn,
			 const struct sfs_str *answer)
{
	struct sfs_buf history = { 0 };
	git_tree *prompt;

	if (git_tree_lookup(&prompt, reader->repository, &turn->folder))
		return;
	sfs_buf_add_str(&history, bytes_of(reader, prompt, "payload"));
	if (answer) {
		sfs_buf_puts(&history, "\nAgent: ");
		sfs_buf_add_str(&history, *answer);
	}
	sfs_map_insert(&reader->histories, sfs_hash(0, sfs_buf_str(&history)))->number = turn->tip;
	sfs_buf_release(&history);
	git_tree_free(prompt);
}

/* A request or a delegation is a call, and a response its result. */
static void read_traffic(struct reader *reader, struct sfs_message *message, const git_tree *folder,
			 struct sfs_str type, struct sfs_str payload)
{
	const bool delegates = sfs_str_is(type, "delegate");
	char *id =
		sfs_sprintf("%.*s-%.*s", SFS_STR_ARG(field(reader, folder, "submission_id")),
			    SFS_STR_ARG(field(reader, folder, delegates ? "nonce" : "sequence")));
	char *name = delegates ? sfs_sprintf("delegate.%s",
					     bytes_of(reader, folder, "target_agent").data)
			       : sfs_sprintf("%s.%s.%s", bytes_of(reader, folder, "service").data,
					     bytes_of(reader, folder, "backend").data,
					     bytes_of(reader, folder, "operation").data);

	if (sfs_str_is(type, "response")) {
		message->role = SFS_TOOL;
		sfs_set_string(&message->tool_call_id, id);
		sfs_set_string(&message->tool_name, name);
		set_payload(message, payload);
	} else {
		json_object *arguments =
			payload.len && is_text(payload) ? sfs_json_new_str(payload) : NULL;

		sfs_message_add_call(message, id, name, arguments);
		if (!arguments)
			set_payload(message, payload);
		json_object_put(arguments);
	}
	free(name);
	free(id);
}

/* The tip that a message listed under `main` really moves. */
static sfs_id *tip_moved_by(struct reader *reader, const struct sfs_message *message)
{
	sfs_id *tip = &reader->main;

	if (message->parent != reader->main)
		SFS_EACH (fork, &reader->forks)
			if (fork->tip == message->parent && fork->time <= message->time)
				tip = &fork->tip;
	return tip;
}

static struct turn *turn_of(struct reader *reader, struct sfs_str submission)
{
	struct sfs_map_slot *slot = sfs_map_insert(&reader->turns, sfs_hash(0, submission));

	if (!slot->pointer)
		slot->pointer = sfs_alloc(sizeof(struct turn));
	return slot->pointer;
}

/* `tip` is that of the timeline that lists the message, or NULL for `main`. */
static void read_message(struct reader *reader, const git_tree *folder, struct sfs_str type,
			 sfs_id *tip)
{
	const struct sfs_str payload = bytes_of(reader, folder, "payload");
	const struct sfs_str submission = field(reader, folder, "submission_id");
	const bool is_prompt = sfs_str_is(type, "invoke");
	const bool is_answer = sfs_str_is(type, "complete");
	struct turn *turn = turn_of(reader, submission);
	struct sfs_message message = { .id = sfs_native_id(field(reader, folder, "hash"), 0),
				       .parent = turn->tip ? turn->tip : reader->latest,
				       .time = sfs_time_parse(field(reader, folder, "created_at")),
				       .role = is_prompt ? SFS_USER : SFS_ASSISTANT };

	if (is_prompt) {
		turn->folder = *git_tree_id(folder);
		read_prompt(reader, &message, payload);
	} else if (sfs_str_is(type, "request") || sfs_str_is(type, "response") ||
		   sfs_str_is(type, "delegate")) {
		read_traffic(reader, &message, folder, type, payload);
	} else {
		message.kind = is_answer ? SFS_PLAIN : SFS_INJECTED;
		set_payload(&message, payload);
	}
	sfs_vlinder_set_extra(&message, "submission", submission);
	sfs_vlinder_set_extra(&message, "state", field(reader, folder, "state"));
	tip = tip ? tip : tip_moved_by(reader, &message);
	*tip = turn->tip = reader->latest = sfs_conversation_put(reader->conversation, &message);
	if (is_prompt || is_answer)
		note_history(reader, turn, is_answer ? &payload : NULL);
}

/* The fork that was last written to takes the place of `main`. */
static void promote(struct reader *reader)
{
	SFS_EACH (fork, &reader->forks)
		if (fork->tip == reader->latest)
			reader->main = fork->tip;
}

static void list_timeline(struct sfs_strings *out, struct reader *reader, const git_tree *timelines,
			  const char *name)
{
	struct sfs_str lines = bytes_of(reader, timelines, name);

	sfs_str_take(&lines, SFS_UTF8_BOM);
	for (struct sfs_str line; sfs_str_split(&lines, '\n', &line);) {
		line = sfs_str_trim(line);
		if (line.len)
			sfs_strings_adopt(out, sfs_strndup(line.data, line.len));
	}
}

static void read_timeline(struct reader *reader, const git_tree *timelines, const char *name,
			  sfs_id *tip)
{
	struct sfs_strings names = { 0 };

	list_timeline(&names, reader, timelines, name);
	SFS_EACH (listed, &names) {
		if (!sfs_map_mark(&reader->listed, sfs_key(*listed)))
			continue;

		git_tree *folder = open_folder(reader, *listed);
		const struct sfs_str type = field(reader, folder, "type");

		if (!type.len)
			sfs_conversation_damage(reader->conversation,
						"a timeline lists a message that is missing");
		else if (sfs_str_is(type, "promote"))
			promote(reader);
		else if (!sfs_str_is(type, "fork"))
			read_message(reader, folder, type, tip);
		git_tree_free(folder);
		sfs_arena_release(&reader->scratch);
	}
	sfs_strings_release(&names);
}

/* A fork's timeline starts with the message that says where it left. */
static void add_fork(struct reader *reader, const git_tree *timelines, const char *name)
{
	struct sfs_strings names = { 0 };

	list_timeline(&names, reader, timelines, name);

	git_tree *first = names.count ? open_folder(reader, names.items[0]) : NULL;
	const struct fork fork = { sfs_strdup(name),
				   sfs_native_id(field(reader, first, "fork_point"), 0),
				   sfs_time_parse(field(reader, first, "created_at")) };

	SFS_PUSH(&reader->forks, fork);
	git_tree_free(first);
	sfs_strings_release(&names);
}

static void read_timelines(struct reader *reader, const git_tree *timelines)
{
	for (size_t i = 0; i < git_tree_entrycount(timelines); i++) {
		const char *name = git_tree_entry_name(git_tree_entry_byindex(timelines, i));

		if (!sfs_same(name, "main") && !sfs_same(name, "ACTIVE"))
			add_fork(reader, timelines, name);
	}
	read_timeline(reader, timelines, "main", NULL);
	SFS_EACH (fork, &reader->forks) {
		read_timeline(reader, timelines, fork->name, &fork->tip);
		sfs_vlinder_name_branch(reader->conversation, fork->name, fork->tip);
	}
	reader->conversation->tip = reader->main ? reader->main : reader->latest;
}

static void release_reader(struct reader *reader)
{
	SFS_EACH (fork, &reader->forks)
		free(fork->name);
	free(reader->forks.items);
	sfs_map_release_owned(&reader->turns);
	sfs_map_release(&reader->histories);
	sfs_map_release(&reader->listed);
	sfs_arena_release(&reader->scratch);
	git_tree_free(reader->session);
}

int sfs_vlinder_read_folder(const struct sfs_vlinder_copy *copy)
{
	struct reader reader = { .conversation = copy->conversation,
				 .repository = copy->repository };
	int err = sfs_git_check(git_tree_lookup(&reader.session, copy->repository, copy->object),
				"cannot read it");
	git_tree *timelines = err ? NULL : open_folder(&reader, "timelines");

	if (timelines)
		read_timelines(&reader, timelines);
	else if (!err)
		err = sfs_fail(EINVAL, "it has no timelines");
	git_tree_free(timelines);
	release_reader(&reader);
	return err;
}
