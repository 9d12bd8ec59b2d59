/* What a saved plan.json may hold, its automatic ids, and its state machine. */
#include <inttypes.h>

#include "core/base/error.h"
#include "core/base/map.h"
#include "core/base/utf8.h"
#include "core/context/document.h"
#include "core/context/plan.h"

enum {
	ARCHIVE_MAX = 20,
	ARCHIVE_GOAL_COLUMNS = 200
};

#define DEFAULT_EVIDENCE "command_output_summary"
#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const struct sfs_field evidence_fields[] = {
	{ "id", SFS_FIELD_ID },
	{ "type", SFS_FIELD_CHOICE,
	  .choices = LIST("test_result", "image", "log_excerpt", "pr_link", "release_tag",
			  DEFAULT_EVIDENCE) },
	{ "title", SFS_FIELD_TEXT },
	{ "summary", SFS_FIELD_TEXT },
	{ "url", SFS_FIELD_TEXT },
	{ "command", SFS_FIELD_TEXT },
	{ "path", SFS_FIELD_TEXT },
	{ "status", SFS_FIELD_TEXT },
	{ 0 },
};

static const struct sfs_field task_fields[] = {
	{ "id", SFS_FIELD_ID },
	{ "title", SFS_FIELD_TEXT, .is_required = true },
	{ "status", SFS_FIELD_CHOICE,
	  .choices = LIST("pending", "in_progress", "completed", "cancelled") },
	{ "description", SFS_FIELD_TEXT },
	{ "evidence", SFS_FIELD_OBJECTS, .fields = evidence_fields },
	{ 0 },
};

static const struct sfs_field plan_fields[] = {
	{ "goal", SFS_FIELD_TEXT, .is_required = true },
	{ "constraints", SFS_FIELD_TEXT },
	{ "status", SFS_FIELD_CHOICE,
	  .choices = LIST("drafting", "proposed", "executing", "paused", "completed", "aborted") },
	{ 0 },
};

static const struct sfs_field contract_fields[] = {
	{ "goal", SFS_FIELD_TEXT },
	{ "scope", SFS_FIELD_TEXT },
	{ "done_criteria", SFS_FIELD_TEXTS },
	{ "verification_commands", SFS_FIELD_TEXTS },
	{ "artifacts", SFS_FIELD_TEXTS },
	{ "status", SFS_FIELD_CHOICE, .choices = LIST("draft", "approved") },
	{ 0 },
};

static const struct sfs_field document_fields[] = {
	{ "plan", SFS_FIELD_OBJECT, .fields = plan_fields },
	{ "contract", SFS_FIELD_OBJECT, .fields = contract_fields },
	{ "tasks", SFS_FIELD_OBJECTS, .fields = task_fields },
	{ 0 },
};

/* The moves that a save may make. Only the tasks lead to `completed`. */
static const struct move {
	const char *from;
	const char *const *to;
} moves[] = {
	{ "drafting", LIST("proposed", "aborted") },
	{ "proposed", LIST("executing", "aborted") },
	{ "executing", LIST("paused", "aborted") },
	{ "paused", LIST("executing", "aborted") },
};

static void set_default(json_object *object, const char *key, const char *text)
{
	if (sfs_json_is_object(object) && !sfs_json_str(object, key).len)
		sfs_json_set_text(object, key, text);
}

static void set_created(json_object *object, const json_object *old, sfs_time now)
{
	set_default(object, "created_at",
		    old ? sfs_json_text(old, "created_at") : sfs_time_millis(now).text);
}

/* Borrowed from a plan document: its tasks, or the evidence of all of them. */
typedef SFS_ARRAY(json_object *) object_list;

static void list_parts(object_list *tasks, object_list *evidence, const json_object *document)
{
	SFS_JSON_EACH (task, sfs_json_get(document, "tasks")) {
		if (sfs_json_is_object(task))
			SFS_PUSH(tasks, task);
		SFS_JSON_EACH (piece, sfs_json_get(task, "evidence"))
			if (sfs_json_is_object(piece))
				SFS_PUSH(evidence, piece);
	}
}

static bool has_id(const json_object *item)
{
	return sfs_json_str(item, "id").len > 0;
}

static uint64_t id_key(const json_object *item)
{
	return sfs_hash(0, sfs_json_str(item, "id"));
}

/* A task or evidence saved without its id gets it back: by its title, or else by all it says. */
static void recognise(json_object *item, const object_list *old, struct sfs_map *taken)
{
	SFS_EACH (earlier, old) {
		const bool matches = sfs_json_get(item, "title")
					     ? sfs_same_member(item, *earlier, "title")
					     : sfs_is_covered_by(item, *earlier, NULL);

		if (matches && has_id(*earlier) && sfs_map_mark(taken, id_key(*earlier))) {
			set_default(item, "id", sfs_json_text(*earlier, "id"));
			set_default(item, "created_at", sfs_json_text(*earlier, "created_at"));
			return;
		}
	}
}

static uint64_t highest_number(const object_list *items, const char *prefix)
{
	uint64_t highest = 0;

	SFS_EACH (item, items) {
		struct sfs_str id = sfs_json_str(*item, "id");
		uint64_t number;

		if (sfs_str_take(&id, prefix) && sfs_str_to_number(id, &number) &&
		    number < UINT32_MAX)
			highest = SFS_MAX(highest, number);
	}
	return highest;
}

static int give_ids(const object_list *items, const object_list *old, const char *prefix,
		    const char *noun)
{
	struct sfs_map taken = { 0 };
	int err = 0;

	SFS_EACH (item, items)
		if (has_id(*item) && !sfs_map_mark(&taken, id_key(*item)))
			err = sfs_fail(EINVAL,
				       "two %s have the \"id\" %s; leave it out to get a new one",
				       noun, sfs_json_text(*item, "id"));
	SFS_EACH (item, items)
		if (!has_id(*item))
			recognise(*item, old, &taken);

	uint64_t highest = highest_number(items, prefix);

	SFS_EACH (item, items) {
		if (has_id(*item))
			continue;

		char *id = sfs_sprintf("%s%" PRIu64, prefix, ++highest);

		sfs_json_set_text(*item, "id", id);
		free(id);
	}
	sfs_map_release(&taken);
	return err;
}

static int complete_tasks(json_object *saved, const json_object *old, sfs_time now)
{
	object_list tasks = { 0 };
	object_list old_tasks = { 0 };
	object_list evidence = { 0 };
	object_list old_evidence = { 0 };

	list_parts(&tasks, &evidence, saved);
	list_parts(&old_tasks, &old_evidence, old);

	int err = give_ids(&tasks, &old_tasks, "", "tasks");

	if (!err)
		err = give_ids(&evidence, &old_evidence, "ev_", "pieces of evidence");
	SFS_EACH (task, &tasks)
		set_default(*task, "status", "pending");
	SFS_EACH (piece, &evidence) {
		set_default(*piece, "type", DEFAULT_EVIDENCE);
		set_created(*piece, NULL, now);
	}
	free(tasks.items);
	free(old_tasks.items);
	free(evidence.items);
	free(old_evidence.items);
	return err;
}

/* The status that a change to the tasks leads to. */
static const char *settle(const char *status, const json_object *document)
{
	const struct sfs_task_counts counts = sfs_plan_count(document);

	if (sfs_plan_status_is_live(status) && counts.total && !counts.pending &&
	    !counts.in_progress)
		return "completed";
	return sfs_same(status, "proposed") && counts.in_progress ? "executing" : status;
}

static int check_move(const char *from, const char *to, const json_object *saved)
{
	const struct move *move = moves;
	struct sfs_buf legal = { 0 };

	if (sfs_same(from, to) || sfs_same(settle(from, saved), to))
		return 0;
	while (move < moves + SFS_COUNT(moves) && !sfs_same(move->from, from))
		move++;
	if (move == moves + SFS_COUNT(moves))
		return sfs_fail(EINVAL,
				"\"plan.status\" cannot go from %s to %s: the plan has ended, and "
				"only a new \"goal\" starts another",
				from, to);
	if (sfs_is_choice(move->to, to))
		return 0;
	sfs_add_choices(&legal, move->to);
	sfs_error_set(EINVAL, "\"plan.status\" cannot go from %s to %s, only to %s%s", from, to,
		      legal.data,
		      sfs_same(to, "completed") ? "; it completes when every task is closed" : "");
	sfs_buf_release(&legal);
	return -EINVAL;
}

/* `old` is NULL for a new plan, which may start anywhere. */
static int move_plan(json_object *saved, const json_object *old)
{
	json_object *plan = sfs_json_get(saved, "plan");
	json_object *contract = sfs_json_get(saved, "contract");
	const char *from = sfs_plan_status(old);

	if (!plan)
		return 0;
	set_default(plan, "status", from ? from : "drafting");

	const int err = from ? check_move(from, sfs_plan_status(saved), saved) : 0;

	if (!err && !sfs_same_member(saved, old, "tasks"))
		sfs_json_set_text(plan, "status", settle(sfs_plan_status(saved), saved));
	if (!err && sfs_json_is_object(contract) && !sfs_same(from, "executing") &&
	    sfs_json_is(plan, "status", "executing"))
		sfs_json_set_text(contract, "status", "approved");
	return err;
}

static json_object *archive_entry(const json_object *old, sfs_time now)
{
	const struct sfs_task_counts counts = sfs_plan_count(old);
	json_object *entry = json_object_new_object();
	struct sfs_buf summary = { 0 };

	sfs_utf8_add_line(&summary, sfs_str(sfs_plan_goal(old)), ARCHIVE_GOAL_COLUMNS);
	sfs_buf_printf(&summary, " (%s; %zu of %zu tasks completed", sfs_plan_status(old),
		       counts.completed, counts.total);
	if (counts.cancelled)
		sfs_buf_printf(&summary, ", %zu cancelled", counts.cancelled);
	sfs_buf_putc(&summary, ')');
	sfs_json_set_text(entry, "goal", sfs_plan_goal(old));
	sfs_json_set_text(entry, "status", sfs_plan_status(old));
	sfs_json_set_text(entry, "summary", summary.data);
	sfs_json_set_text(entry, "archived_at", sfs_time_millis(now).text);
	sfs_buf_release(&summary);
	return entry;
}

/* The archive is not the writer's to change. */
static void carry_archive(json_object *saved, const json_object *old, bool adds_old, sfs_time now)
{
	json_object *archive = json_object_new_array();

	SFS_JSON_EACH (entry, sfs_json_get(old, "archived"))
		sfs_json_push(archive, json_object_get(entry));
	if (adds_old)
		sfs_json_push(archive, archive_entry(old, now));
	if (sfs_json_count(archive) > ARCHIVE_MAX)
		json_object_array_del_idx(archive, 0, sfs_json_count(archive) - ARCHIVE_MAX);
	json_object_object_del(saved, "archived");
	if (sfs_json_count(archive))
		sfs_json_set(saved, "archived", json_object_get(archive));
	json_object_put(archive);
}

static bool is_listed(const json_object *tasks, const json_object *task)
{
	SFS_JSON_EACH (listed, tasks)
		if (sfs_json_equal(listed, task))
			return true;
	return false;
}

/* Whoever edits the goal in place saves the rest of the old plan along with it. */
static void drop_leftovers(json_object *saved, const json_object *old)
{
	json_object *plan = sfs_json_get(saved, "plan");
	const json_object *old_plan = sfs_json_get(old, "plan");
	json_object *tasks = sfs_json_get(saved, "tasks");

	for (size_t i = sfs_json_count(tasks); i--;)
		if (is_listed(sfs_json_get(old, "tasks"), sfs_json_at(tasks, i)))
			json_object_array_del_idx(tasks, i, 1);
	if (sfs_same_member(saved, old, "contract"))
		json_object_object_del(saved, "contract");
	if (plan && sfs_same_member(plan, old_plan, "status"))
		json_object_object_del(plan, "status");
	if (plan && sfs_same_member(plan, old_plan, "created_at"))
		json_object_object_del(plan, "created_at");
}

static void set_times(json_object *saved, const json_object *old, const char *key, sfs_time now)
{
	set_created(sfs_json_get(saved, key), sfs_json_get(old, key), now);
	sfs_stamp(sfs_json_get(saved, key), sfs_json_get(old, key), now);
}

int sfs_plan_accept(json_object *saved, const json_object *old, sfs_time now)
{
	int err = sfs_fields_check(saved, old, document_fields);

	if (err)
		return err;

	const bool is_replaced =
		sfs_plan_goal(old) && !sfs_str_equal(sfs_str_trim(sfs_str(sfs_plan_goal(old))),
						     sfs_str_trim(sfs_str(sfs_plan_goal(saved))));

	if (!sfs_json_get(saved, "tasks"))
		sfs_json_set(saved, "tasks", json_object_new_array());
	carry_archive(saved, old, is_replaced, now);
	if (is_replaced) {
		drop_leftovers(saved, old);
		old = NULL;
	}

	const char *contract_status = sfs_json_text(sfs_json_get(old, "contract"), "status");

	set_default(sfs_json_get(saved, "contract"), "status",
		    contract_status ? contract_status : "draft");
	err = complete_tasks(saved, old, now);
	if (!err)
		err = move_plan(saved, old);
	set_times(saved, old, "plan", now);
	set_times(saved, old, "contract", now);
	return err;
}
