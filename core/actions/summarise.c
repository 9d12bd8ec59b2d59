#include "core/actions/summarise.h"

#include <stdio.h>

#include "core/base/error.h"
#include "core/base/process.h"
#include "core/base/utf8.h"
#include "core/context/compact.h"
#include "core/context/context.h"
#include "core/context/merge.h"
#include "core/views/markdown.h"
#include "core/views/parse.h"

#define SUMMARY_MAX ((size_t)16 << 20)

/* Through stdio, since it may be a pipe, as from <(command). */
static int read_summary_file(struct sfs_buf *out, const char *path)
{
	FILE *file = sfs_same(path, "-") ? stdin : fopen(path, "rbe");

	if (!file)
		return sfs_fail_errno("%s", path);
	sfs_buf_set_len(out,
			fread(sfs_buf_reserve(out, SUMMARY_MAX + 1), 1, SUMMARY_MAX + 1, file));

	int err = ferror(file) ? sfs_fail_errno("cannot read the summary") : 0;

	if (out->len > SUMMARY_MAX)
		err = sfs_fail(EFBIG, "the summary is longer than %zu MiB", SUMMARY_MAX >> 20);
	if (file != stdin)
		fclose(file);
	return err;
}

static int add_message(struct sfs_buf *out, const struct sfs_graph *graph,
		       const struct sfs_node *node)
{
	struct sfs_message message = { 0 };
	const int err = sfs_graph_load(&message, graph, node);

	sfs_markdown_add(out, &message, node->n);
	sfs_message_release(&message);
	return err;
}

static int add_material(struct sfs_buf *out, const struct sfs_material *material)
{
	int err = material->prior ? add_message(out, material->graph, material->prior) : 0;

	for (size_t i = 0; !err && i < material->messages.count; i++)
		err = add_message(out, material->graph, material->messages.items[i]);
	return err;
}

static int run_summarizer(struct sfs_buf *out, const char *command,
			  const struct sfs_material *material)
{
	char *focus = sfs_sprintf("SESFS_FOCUS=%s", material->focus ? material->focus : "");
	const char *const argv[] = { "/bin/sh", "-c", command, NULL };
	const char *const environment[] = { focus, NULL };
	struct sfs_buf input = { 0 };
	const int err = add_material(&input, material);
	const struct sfs_process process = {
		argv,
		environment,
		.input = sfs_str_skip(sfs_buf_str(&input), 1), /* the blank line before a message */
		.output = out,
		.output_max = SUMMARY_MAX,
	};
	const int status = err ? 0 : sfs_process_run(&process);

	sfs_buf_release(&input);
	free(focus);
	if (status < 0)
		return sfs_fail_within(status, "the summarizer failed");
	return status ? sfs_fail(ECANCELED, "the summarizer failed with status %d", status) : err;
}

static int add_given(struct sfs_buf *out, const struct sfs_material *material, struct sfs_str bytes)
{
	struct sfs_buf text = { 0 };

	sfs_utf8_from_file(&text, bytes);

	struct sfs_str body = sfs_str_trim(sfs_buf_str(&text));
	int err = body.len ? sfs_check_text(body, 1) : sfs_fail(EINVAL, "it is empty");

	if (err)
		err = sfs_fail_within(err, "the summary cannot be taken");
	sfs_summary_add_header(out, material);
	sfs_buf_putc(out, '\n');
	for (struct sfs_str line; sfs_str_split(&body, '\n', &line);) {
		sfs_str_take_end(&line, "\r");
		sfs_buf_add_str(out, line);
		sfs_buf_putc(out, '\n');
	}
	sfs_buf_release(&text);
	return err;
}

static int summarise(struct sfs_buf *out, struct sfs_material *material,
		     const struct sfs_summarizer *by)
{
	struct sfs_buf given = { 0 };

	material->focus = by->focus;
	if (!by->command && !by->file)
		return sfs_summarise(out, material, 0);

	int err = by->command ? run_summarizer(&given, by->command, material)
			      : read_summary_file(&given, by->file);

	if (!err)
		err = add_given(out, material, sfs_buf_str(&given));
	sfs_buf_release(&given);
	return err ? sfs_fail_within(err, "nothing was changed") : 0;
}

/* What a summary is made from, and the summary. */
struct work {
	struct sfs_state *state; /* held: the session as it was at the start */
	struct sfs_position at;
	struct sfs_material material;
	struct sfs_buf summary;
};

static int begin(struct work *work, struct sfs_card *card, const char *position)
{
	const int err = sfs_card_state(&work->state, card);

	return err ? err : sfs_state_position(&work->at, work->state, position);
}

static int end(struct sfs_summarised *out, struct work *work, int err)
{
	out->messages = work->material.messages.count;
	sfs_buf_release(&work->summary);
	free(work->material.messages.items);
	sfs_state_drop(work->state);
	return err;
}

static uint64_t count_tokens(const struct sfs_state *state, const struct sfs_node *tip)
{
	struct sfs_context context;
	const uint64_t tokens =
		sfs_context_find(&context, state->graph, tip) ? 0 : sfs_context_tokens(&context);

	sfs_context_release(&context);
	return tokens;
}

/* The summary is on the branch that was named, or else on the edit-N that has become current. */
static void measure(struct sfs_summarised *out, const struct work *work,
		    const struct sfs_state *after)
{
	const struct sfs_ref *named = work->at.ref;
	const struct sfs_ref *ref = named && !named->is_bookmark && !named->is_agents
					    ? sfs_state_ref(after, named->key)
					    : after->current;

	if (!ref)
		return;
	out->branch = sfs_strdup(ref->name);
	out->tokens_before = count_tokens(work->state, work->at.tip);
	out->tokens_after = count_tokens(after, ref->tip);
}

int sfs_compact(struct sfs_summarised *out, struct sfs_card *card, const char *position,
		struct sfs_retain retain, const struct sfs_summarizer *by)
{
	struct sfs_session *session;
	struct work work = { 0 };
	int err = begin(&work, card, position);

	if (!err && by) {
		err = sfs_compaction_prepare(&work.material, work.state, work.at.tip, retain);
		if (err || !work.material.messages.count)
			return end(out, &work, err);
		err = summarise(&work.summary, &work.material, by);
	}
	if (!err)
		err = sfs_card_lock(&session, card);
	if (!err) {
		err = by ? sfs_compaction_commit(session, position, &work.material,
						 sfs_buf_str(&work.summary))
			 : sfs_context_clear(session, position);
		if (!err)
			measure(out, &work, session->state);
		sfs_card_unlock(card);
	}
	return end(out, &work, err);
}

int sfs_merge(struct sfs_summarised *out, struct sfs_card *card, const char *position,
	      const struct sfs_summarizer *by)
{
	struct sfs_session *session;
	struct work work = { 0 };
	int err = begin(&work, card, position);

	if (!err)
		err = sfs_merge_prepare(&work.material, work.state, work.at.ref);
	if (!err && work.material.messages.count)
		err = summarise(&work.summary, &work.material, by);
	if (!err)
		err = sfs_card_lock(&session, card);
	if (!err) {
		err = sfs_merge_commit(session, work.at.ref->key, &work.material,
				       sfs_buf_str(&work.summary));
		out->merged = sfs_strdup(work.material.branch);
		out->branch = sfs_strdup(session->state->current->name);
		sfs_card_unlock(card);
	}
	return end(out, &work, err);
}
