#include "core/git/workdir.h"

#include <unistd.h>

#include "core/base/git.h"
#include "core/base/mounts.h"
#include "core/base/path.h"

/* Spares starting libgit2 where there is nothing for it to find. */
static bool lies_in_repository(const char *dir)
{
	char *marker = sfs_path_join(dir, ".git");
	char *parent = sfs_path_parent(dir);
	const bool found =
		!sfs_leads_into_mount(marker) &&
		(!access(marker, F_OK) || (!sfs_same(parent, dir) && lies_in_repository(parent)));

	free(marker);
	free(parent);
	return found;
}

void sfs_describe_workdir(struct sfs_meta *meta)
{
	git_repository *repository = NULL;
	git_reference *head = NULL;
	git_oid commit;

	if (!meta->cwd || !lies_in_repository(meta->cwd) || sfs_git_start() ||
	    git_repository_open_ext(&repository, meta->cwd, 0, NULL))
		return;
	if (!git_reference_lookup(&head, repository, "HEAD")) {
		struct sfs_str branch = sfs_str(git_reference_symbolic_target(head));

		if (sfs_str_take(&branch, "refs/heads/"))
			sfs_set_string(&meta->git_branch, branch.data);
	}
	if (!git_reference_name_to_id(&commit, repository, "HEAD"))
		sfs_set_string(&meta->git_commit, git_oid_tostr_s(&commit));
	git_reference_free(head);
	git_repository_free(repository);
}
