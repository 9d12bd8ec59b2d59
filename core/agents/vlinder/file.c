/* The first layout: the text is in one JSON file, and each message's commit has its trailers. */
#include "core/agents/vlinder/vlinder.h"

#include "core/reader/flat.h"

/* What only the commits know. */
struct trailers {
	json_object *states;	 /* from submission to state */
	struct sfs_word pending; /* the latest prompt's commit, which its own file cannot name */
};

/* The text above can hold lines like these, so only the last paragraph counts. */
static struct sfs_str trailer(const char *message, const char *prefix)
{
	struct sfs_str rest = sfs_str_trim(sfs_str(message));
	struct sfs_str value = { 0 };

	for (struct sfs_str line; sfs_str_split(&rest, '\n', &line);) {
		line = sfs_str_trim(line);
		if (!line.len || sfs_str_take(&line, prefix))
			value = sfs_str_trim(line);
	}
	return value;
}

static void note_commit(struct trailers *trailers, const git_commit *commit)
{
	const char *message = git_commit_message(commit);
	const struct sfs_str submission = trailer(message, "Submission:");
	const struct sfs_str state = trailer(message, "State:");

	if (sfs_str_starts(sfs_str(message), "user") && !*trailers->pending.text)
		git_oid_tostr(trailers->pending.text, sizeof(trailers->pending.text),
			      git_commit_id(commit));
	if (submission.len && state.len) {
		char *key = sfs_strndup(submission.data, submission.len);

		sfs_json_set(trailers->states, key, sfs_json_new_str(state));
		free(key);
	}
}

/* Walks back until it has met the commit of each of the session's `count` messages. */
static void read_trailers(struct trailers *trailers, const struct sfs_vlinder_copy *copy,
			  struct sfs_str session, size_t count)
{
	git_commit *commit = NULL;

	git_commit_lookup(&commit, copy->repository, git_commit_id(copy->commit));
	while (commit) {
		git_commit *parent = NULL;

		if (count &&
		    sfs_str_equal(trailer(git_commit_message(commit), "Session:"), session)) {
			note_commit(trailers, commit);
			count--;
		}
		if (count && git_commit_parentcount(commit))
			git_commit_parent(&parent, commit, 0);
		git_commit_free(commit);
		commit = parent;
	}
}

/* `open` is left alone: it repeats the last item. */
static void read_history(struct sfs_conversation *conversation, const json_object *history,
			 const struct trailers *trailers)
{
	const char *submission = "";

	SFS_JSON_EACH (item, history) {
		const bool is_prompt = sfs_json_text(item, "user") != NULL;
		struct sfs_message message = { .role = is_prompt ? SFS_USER : SFS_ASSISTANT,
					       .time = sfs_json_time(item, "at") };

		if (!is_prompt && !sfs_json_text(item, "agent")) {
			sfs_conversation_damage(conversation,
						"an item is neither the user's nor the agent's");
			continue;
		}
		if (is_prompt)
			submission = sfs_json_is(item, "submission", "pending")
					     ? trailers->pending.text
					     : sfs_json_as_text(sfs_json_get(item, "submission"));
		sfs_add_paragraph(&message.content,
				  sfs_json_str(item, is_prompt ? "user" : "agent"));
		sfs_vlinder_set_extra(&message, "submission", sfs_str(submission));
		if (!is_prompt)
			sfs_vlinder_set_extra(&message, "state",
					      sfs_json_str(trailers->states, submission));
		sfs_conversation_append(conversation, &message);
	}
}

int sfs_vlinder_read_file(const struct sfs_vlinder_copy *copy)
{
	git_blob *blob = NULL;
	json_object *file = NULL;
	int err = sfs_git_check(git_blob_lookup(&blob, copy->repository, copy->object),
				"cannot read it");

	if (!err)
		err = sfs_conversation_parse(&file, copy->conversation, sfs_vlinder_bytes(blob));

	const json_object *history = sfs_json_get(file, "history");

	if (!err && !sfs_json_is_array(history))
		err = sfs_fail(EINVAL, "it has no history");
	if (!err) {
		struct trailers trailers = { .states = json_object_new_object() };
		json_object *settings = json_object_new_object();

		sfs_set_string(&copy->conversation->meta.id, sfs_json_text(file, "session"));
		sfs_json_set_text(settings, "agent", sfs_json_text(file, "agent"));
		sfs_flat_append_state(copy->conversation, SFS_SETTINGS, settings);
		read_trailers(&trailers, copy, sfs_json_str(file, "session"),
			      sfs_json_count(history));
		read_history(copy->conversation, history, &trailers);
		json_object_put(trailers.states);
	}
	json_object_put(file);
	git_blob_free(blob);
	return err;
}
