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
	"    rg -L timeout by-project/NAME         one project; or `grep -r x by-project/NAME/*`\n"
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
	"    cat latest/slices/brief.md            the chat, a line for each call, and the edits\n"
	"    cat latest/slices/brief,redacted.html    one page to share, with secrets masked\n"
	"    cat latest/transcript.md              everything, which can be megabytes\n"
	"    cat latest/tree.txt                   the branches; @12/ is the session at message "
	"12\n"
	"\n"
	"## What it did to files\n"
	"\n"
	"    less latest/changes.diff              one patch; written/ has the files themselves\n"
	"    ls by-file/PROJECT/src/x.c            who changed it; by-commit/SHA, who made it\n"
	"    sesfs blame src/x.c                   who wrote each line, and what was asked\n"
	"\n"
	"## Write\n"
	"\n"
	"    mkdir all/notes                       your first session of your own\n"
	"    echo hello >> all/notes/transcript.md    append\n"
	"    cmd > all/notes/append/assistant      append one message, verbatim\n"
	"    vim latest/transcript.md              change any message and save: that forks\n"
	"    mkdir latest/branches/idea            fork; bookmarks/NAME marks the tip\n"
	"    echo 12 > latest/branches/idea/tip    rewind\n"
	"    ln -sfn branches/idea latest/current  switch\n"
	"    sesfs resume latest                   go on from there in the agent\n"
	"    rm -r all/notes                       trash; `mv .trash/notes all/` brings it back\n"
	"\n"
	"Nothing you write is lost, and the agents' own files are never changed.\n"
	"\n"
	"## Copy\n"
	"\n"
	"Most names here are symlinks, so that grep -r meets a message only once. tar and rsync "
	"-a\n"
	"would copy them dangling, and cp -rL the same text many times.\n"
	"\n"
	"    cp latest/transcript.md DIR           one session, to read\n"
	"    rsync -rt all subagents DIR           all of them, to read; it skips the symlinks\n"
	"    sesfs export last --format sesfs --to DIR    one, whole, for `sesfs import`\n"
	"    sesfs keep --all                      all, whole, into the store; back that up\n"
	"\n"
	"`man 5 sesfs` has the rest.\n";

static int compose_readme(struct sfs_buf *out, struct sfs_basis *basis)
{
	sfs_buf_puts(out, readme);
	if (basis->file->tree->config->redacts)
		sfs_buf_puts(out, "\nThis mount is read-only. A secret shows as [redacted:KIND], "
				  "and a home directory as ~.\n");
	return 0;
}

static int compose_status(struct sfs_buf *out, struct sfs_basis *basis)
{
	json_object *status = sfs_status(basis->file->tree->catalog, basis->file->tree->index,
					 basis->file->tree->mount_point);
	const struct sfs_mask *mask = sfs_catalog_mask(basis->file->tree->catalog);
	char *text = sfs_json_print(status);

	if (mask)
		sfs_mask_json(&text, mask, NULL);
	sfs_json_add_indented(out, sfs_str(text));
	json_object_put(status);
	free(text);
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
