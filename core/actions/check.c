#include "core/actions/check.h"

#include <inttypes.h>
#include <sys/file.h>

#include "core/base/path.h"
#include "core/journal/repair.h"
#include "core/session/check.h"

/* Takes `path` and `sentence` over. */
static void report_repair(const struct sfs_store_check *check, char *path, char *sentence)
{
	check->report(path, 0, sentence);
	free(sentence);
	free(path);
}

static void repair(const struct sfs_store_check *check, const struct sfs_config *config,
		   const char *id)
{
	char *journal = sfs_session_path(config->store, id, SFS_JOURNAL_NAME);
	struct sfs_repair done;
	size_t rescued;
	int err = sfs_journal_repair(&done, journal);

	if (err)
		check->repair_failed(err);
	else if (done.original)
		report_repair(check, sfs_strdup(journal),
			      sfs_sprintf("repaired (lines restored: %" PRIu64 ", dropped: %" PRIu64
					  "; entries lost: %" PRIu64 "); the original is %s",
					  done.restored, done.dropped, done.lost, done.original));
	err = sfs_session_rescue_lost(&rescued, config, id);
	if (err)
		check->repair_failed(err);
	else if (rescued)
		report_repair(
			check, sfs_session_path(config->store, id, NULL),
			sfs_sprintf("repaired (kept messages put on branches: %zu)", rescued));
	free(done.original);
	free(journal);
}

static void check_session(struct sfs_store_check *check, const struct sfs_config *config,
			  const char *id)
{
	struct sfs_problems problems = { 0 };
	uint64_t entries = sfs_session_check(&problems, config, id);

	SFS_EACH (problem, &problems)
		check->report(problem->path, problem->line, problem->cause);
	if (problems.count && check->repairs) {
		repair(check, config, id);
		sfs_problems_release(&problems);
		entries = sfs_session_check(&problems, config, id);
	}
	check->journals += entries || problems.count;
	check->damaged += problems.count > 0;
	check->entries += entries;
	sfs_problems_release(&problems);
}

static int list_ids(struct sfs_strings *out, const char *store)
{
	char *dir = sfs_path_join(store, "sessions");
	const int err = sfs_list_dir(out, dir);

	free(dir);
	return err;
}

int sfs_check_store(struct sfs_store_check *check, const struct sfs_config *config)
{
	struct sfs_strings ids = { 0 };
	const int err = list_ids(&ids, config->store);

	for (size_t i = 0; i < ids.count; i++) {
		if (sfs_is_session_id(ids.items[i]))
			check_session(check, config, ids.items[i]);
		check->progress(check->context, i + 1, ids.count);
	}
	sfs_strings_release(&ids);
	return err;
}

char *sfs_find_locked_journal(const char *store)
{
	struct sfs_strings ids = { 0 };
	char *locked = NULL;

	list_ids(&ids, store);
	for (size_t i = 0; !locked && i < ids.count; i++) {
		char *path = sfs_session_path(store, ids.items[i], SFS_JOURNAL_NAME);
		struct stat st;
		const int fd = sfs_file_open(path, &st);

		if (fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK)
			locked = path;
		else
			free(path);
		sfs_close(fd);
	}
	sfs_strings_release(&ids);
	return locked;
}
