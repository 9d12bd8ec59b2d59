#include "core/agents/vlinder/vlinder.h"

#include "core/base/path.h"

struct branch {
	char *name;
	git_commit *commit;
	git_tree *tree;
	bool is_current;
};

struct repository {
	git_repository *git;
	SFS_ARRAY(struct branch) branches; /* the current one first */
};

static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = left;
	const struct branch *b = right;

	return a->is_current != b->is_current ? b->is_current - a->is_current
					      : strcmp(a->name, b->name);
}

static int add_branch(struct repository *repository, const git_reference *reference)
{
	struct branch branch = { .name = sfs_strdup(git_reference_shorthand(reference)),
				 .is_current = git_branch_is_head(reference) == 1 };
	git_object *commit = NULL;
	int result = git_reference_peel(&commit, reference, GIT_OBJECT_COMMIT);

	branch.commit = (git_commit *)commit;
	if (!result)
		result = git_commit_tree(&branch.tree, branch.commit);

	const int err = sfs_git_check(result, branch.name);

	if (err) {
		git_object_free(commit);
		free(branch.name);
	} else {
		SFS_PUSH(&repository->branches, branch);
	}
	return err;
}

/* A branch that cannot be read goes into `problems`, and hides no other. */
static int open_repository(struct repository *out, const char *root, struct sfs_problems *problems)
{
	git_branch_iterator *iterator = NULL;
	git_reference *reference;
	git_branch_t type;
	int err = sfs_git_start();

	if (!err)
		err = sfs_git_check(git_repository_open_ext(&out->git, root,
							    GIT_REPOSITORY_OPEN_NO_SEARCH, NULL),
				    root);
	if (!err)
		err = sfs_git_check(git_branch_iterator_new(&iterator, out->git, GIT_BRANCH_LOCAL),
				    root);
	while (!err && !git_branch_next(&reference, &type, iterator)) {
		sfs_problems_note(problems, root, add_branch(out, reference));
		git_reference_free(reference);
	}
	git_branch_iterator_free(iterator);
	SFS_SORT(&out->branches, compare_branches);
	return err;
}

static void close_repository(struct repository *repository)
{
	SFS_EACH (branch, &repository->branches) {
		git_tree_free(branch->tree);
		git_commit_free(branch->commit);
		free(branch->name);
	}
	free(repository->branches.items);
	git_repository_free(repository->git);
}

struct finder {
	struct sfs_scan *scan;
	const struct branch *branch;
	struct sfs_map found; /* hash of a part to its place among the sources, plus 1 */
};

static void note_session(struct finder *finder, const char *part, const git_oid *object)
{
	struct sfs_map_slot *slot = sfs_map_insert(&finder->found, sfs_key(part));

	if (!slot->number) {
		sfs_scan_add(finder->scan, finder->scan->root)->part = sfs_strdup(part);
		slot->number = finder->scan->found.count;
	}

	uint64_t *version = &finder->scan->found.items[slot->number - 1].version;

	*version = sfs_hash(sfs_hash(*version, sfs_str(finder->branch->name)),
			    sfs_str(git_oid_tostr_s(object)));
}

/* Sessions are TIME_AGENT_ID.json at the top, or AGENT/SESSION with `timelines` in it. */
static int visit_entry(const char *dir, const git_tree_entry *entry, void *payload)
{
	enum {
		ENTER,
		SKIP
	};
	struct finder *finder = payload;
	const struct sfs_str name = sfs_str(git_tree_entry_name(entry));
	const bool is_folder = git_tree_entry_type(entry) == GIT_OBJECT_TREE;

	if (!*dir && !is_folder && sfs_str_ends(name, ".json") && sfs_str_count(name, '_') >= 2)
		note_session(finder, name.data, git_tree_entry_id(entry));
	if (!*dir)
		return ENTER;
	if (is_folder) {
		char *part = sfs_sprintf("%s%s", dir, name.data);
		char *timelines = sfs_path_join(part, "timelines");
		git_tree_entry *found = NULL;

		if (!git_tree_entry_bypath(&found, finder->branch->tree, timelines))
			note_session(finder, part, git_tree_entry_id(entry));
		git_tree_entry_free(found);
		free(timelines);
		free(part);
	}
	return SKIP;
}

/*
 * Watches the branches, and says whether libgit2 may open the repository. It would wait on a pipe
 * in place of any of its files.
 */
static bool survey(struct sfs_scan *scan)
{
	char *inner = sfs_path_join(scan->root, ".git");
	const char *git_dir = sfs_is_dir(inner) ? inner : scan->root;
	struct sfs_scan unwatched = { 0 };
	struct sfs_strings files = { 0 };
	bool is_safe = true;

	sfs_scan_match(&files, scan, git_dir, "refs/heads/**/*/");
	sfs_scan_match(&files, &unwatched, git_dir, "**/*");
	SFS_EACH (problem, &unwatched.skipped) {
		sfs_problems_add(&scan->skipped, problem->path, 0, problem->cause);
		is_safe &= !sfs_same(problem->cause, SFS_NOT_REGULAR);
	}
	sfs_scan_release(&unwatched);
	sfs_strings_release(&files);
	free(inner);
	return is_safe;
}

static void scan_branches(struct sfs_scan *scan)
{
	struct repository repository = { 0 };
	struct finder finder = { .scan = scan };

	if (scan->files)
		sfs_problems_add(&scan->skipped, scan->root, 0,
				 "a repository must be taken out of its zip");
	if (scan->files || !sfs_layout_fits(&sfs_vlinder.layout, NULL, scan->root) || !survey(scan))
		return;

	int err = open_repository(&repository, scan->root, &scan->skipped);

	SFS_EACH (branch, &repository.branches) {
		finder.branch = branch;
		if (!err)
			err = sfs_git_check(
				git_tree_walk(branch->tree, GIT_TREEWALK_PRE, visit_entry, &finder),
				branch->name);
	}
	sfs_problems_note(&scan->skipped, scan->root, err);
	sfs_map_release(&finder.found);
	close_repository(&repository);
}

void sfs_vlinder_name_branch(struct sfs_conversation *conversation, const char *name, sfs_id tip)
{
	/* In sesfs, `main` is whichever branch is checked out. */
	name = sfs_same(name, "main") ? "git-main" : name;
	SFS_EACH (label, &conversation->labels)
		if (sfs_same(label->name, name))
			return;
	if (sfs_conversation_find(conversation, tip))
		sfs_conversation_name_branch(conversation, name, tip);
}

void sfs_vlinder_set_extra(struct sfs_message *message, const char *key, struct sfs_str text)
{
	if (text.len)
		sfs_message_set_extra(message, key, sfs_json_new_str(text));
}

/* Leaves the tip at 0 if the branch lacks the session. */
static int read_copy(struct sfs_conversation *conversation, git_repository *git,
		     const struct branch *branch, const char *part)
{
	git_tree_entry *entry;
	const int result = git_tree_entry_bypath(&entry, branch->tree, part);

	conversation->tip = 0;
	if (result)
		return result == GIT_ENOTFOUND ? 0 : sfs_git_check(result, part);

	const struct sfs_vlinder_copy copy = { conversation, git, branch->commit,
					       git_tree_entry_id(entry) };
	const int err =
		strchr(part, '/') ? sfs_vlinder_read_folder(&copy) : sfs_vlinder_read_file(&copy);

	git_tree_entry_free(entry);
	return err ? sfs_fail_within(err, "%s:%s", branch->name, part) : 0;
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	struct repository repository = { 0 };
	const char *part = source->part ? source->part : "";
	int err = open_repository(&repository, source->root, &conversation->problems);
	int fault = 0;
	sfs_id active = 0;

	sfs_conversation_at(conversation, source->root, 0);
	if (strchr(part, '/'))
		sfs_set_string(&conversation->meta.id, sfs_path_name(part));
	SFS_EACH (branch, &repository.branches) {
		const int result = read_copy(conversation, repository.git, branch, part);

		if (result)
			sfs_conversation_warn(conversation, sfs_error_text(fault = result));
		if (!active)
			active = conversation->tip;
		else if (conversation->tip != active)
			sfs_vlinder_name_branch(conversation, branch->name, conversation->tip);
	}
	conversation->tip = active;
	close_repository(&repository);
	return err || active ? err : fault;
}

const struct sfs_agent sfs_vlinder = {
	.name = "vlinder",
	.title = "Vlinder",
	.layout.dirs = { { "VLINDER_DIR", "~/.vlinder", "conversations" } },
	.layout.markers = { ".git/", "objects/" },
	.layout.amend = scan_branches,
	.in_home = { ".vlinder" },
	.read = read_session,
};
