#include "core/export/launch.h"

#include "core/base/error.h"
#include "core/base/path.h"

/* `root` is absolute, and is cut back to what the variable must hold. */
static int name_root(struct sfs_launch *launch, const struct sfs_usual_dir *usual_dir, char *root,
		     const char *setting)
{
	struct sfs_str rest = sfs_str(root);

	if (usual_dir->below &&
	    !(sfs_str_take_end(&rest, usual_dir->below) && sfs_str_take_end(&rest, "/")))
		return sfs_fail(ENOTSUP, "%s looks in %s only if it is the %s",
				launch->argv.items[0], root, setting);
	root[rest.len] = '\0';
	sfs_launch_set(launch, usual_dir->variable, root);
	return 0;
}

int sfs_launch_complete(struct sfs_launch *launch, const struct sfs_resume *resume,
			const struct sfs_usual_dir *usual_dir)
{
	char *root = sfs_path_absolute(launch->root);
	char *usual = sfs_usual_dir_path(usual_dir);

	launch->is_usual_root = sfs_same(root, usual);
	for (size_t i = 0; i < SFS_COUNT(resume->arguments) && resume->arguments[i]; i++) {
		const char *argument = resume->arguments[i];

		if (sfs_same(argument, "{path}"))
			sfs_strings_adopt(&launch->argv, sfs_path_absolute(launch->path));
		else
			sfs_strings_add(&launch->argv,
					sfs_same(argument, "{id}") ? launch->id : argument);
	}

	int err = resume->amend ? resume->amend(launch) : 0;

	if (!err && resume->names_root && !launch->is_usual_root)
		err = name_root(launch, usual_dir, root, resume->root_setting);
	free(usual);
	free(root);
	return err;
}

void sfs_launch_release(struct sfs_launch *launch)
{
	sfs_strings_release(&launch->prepare);
	sfs_strings_release(&launch->argv);
	sfs_strings_release(&launch->environment);
}

void sfs_launch_set(struct sfs_launch *launch, const char *variable, const char *value)
{
	sfs_strings_adopt(&launch->environment, sfs_sprintf("%s=%s", variable, value));
}
