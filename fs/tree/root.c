#include "fs/tree/types.h"

#include "fs/tree/status.h"

static const char readme[] =
	"# Your agents' conversations, as files\n"
	"\n"
	"## Find one, cheapest first\n"
	"\n"
	"    cat recall/'git hook chaining.md'     the best sessions for words half remembered\n"
	"    head index.tsv                        a line for each session, newest first\n"
	"    grep -ri 'shadow branch' chat/        only what people and the model said\n"
	"    grep -r 'connection refused' all/     tools' output too; each message once\n"
	"    ls search/'\"connection refused\"'/     exact words, from the index\n"
	"\n"
	"    all/SESSION/   every session; subagents/ has those that an agent started\n"
	"    latest, recent/, by-id/, by-project/, by-date/, by-git-branch/, by-agent/, by-tag/\n"
	"    status.json, errors.log   what was found; what was refused or is damaged\n"
	"\n"
	"## Read\n"
	"\n"
	"    cat latest/slices/chat,last-10.md     also 7.md, 10-20.md, line-4812.md, "
	"errors.jsonl\n"
	"    cat latest/transcript.md              everything, which can be megabytes\n"
	"    cat latest/tree.txt                   the branches; @12/ is the session at message "
	"12\n"
	"\n"
	"## Write\n"
	"\n"
	"    mkdir all/notes                       your first session of your own\n"
	"    echo hello >> all/notes/transcript.md    append; so does `cmd > append/assistant`\n"
	"    vim latest/transcript.md              change any message and save: that forks\n"
	"    mkdir latest/branches/idea            fork; bookmarks/NAME marks the tip\n"
	"    echo 12 > latest/branches/idea/tip    rewind\n"
	"    ln -sfn branches/idea latest/current  switch\n"
	"    rm -r all/notes                       trash; `mv .trash/notes all/` brings it back\n"
	"\n"
	"Nothing you write is lost, and the agents' own files are never changed.\n"
	"\n"
	"Most names in a session are symlinks, which is why grep -r meets a message only once. So "
	"search\n"
	"one project with `grep -r x by-project/NAME/*`, copy a session with `cp -rL`, and expect\n"
	"`grep -r x SESSION/*` to repeat itself. `man 5 sesfs` has the rest.\n";

static int compose_readme(struct sfs_buf *out, SFS_UNUSED struct sfs_basis *basis)
{
	sfs_buf_puts(out, readme);
	return 0;
}

static int compose_status(struct sfs_buf *out, struct sfs_basis *basis)
{
	json_object *status = sfs_status(basis->file->tree->catalog, basis->file->tree->index,
					 basis->file->tree->mount_point);

	sfs_json_add_pretty(out, status);
	json_object_put(status);
	return 0;
}

static const struct sfs_file_type readme_type = { "README.md", S_IFREG, .compose = compose_readme };
static const struct sfs_file_type status_type = { "status.json", S_IFREG,
						  .compose = compose_status };

static const struct sfs_file_type *const rows[] = {
	&readme_type,
	&sfs_all_type,
	&sfs_subagents_type,
	SFS_ROW("chat", S_IFLNK, .target = ".chat"),
	SFS_ROW("index.tsv", S_IFLNK, .target = ".index.tsv"),
	&sfs_latest_type,
	&sfs_recent_type,
	&sfs_by_id_type,
	&sfs_by_agent_type,
	&sfs_by_project_type,
	&sfs_by_date_type,
	&sfs_by_git_branch_type,
	&sfs_by_file_type,
	&sfs_by_commit_type,
	&sfs_by_tag_type,
	&sfs_recall_type,
	&sfs_search_type,
	&status_type,
	&sfs_errors_type,
	&sfs_chat_type,
	&sfs_index_type,
	&sfs_trash_type,
	NULL,
};

const struct sfs_file_type sfs_root_type = { .kind = S_IFDIR, .rows = rows };
