#include "core/message/problem.h"

#include "core/base/error.h"

enum {
	MOST = 100
};

static void add(struct sfs_problems *list, const char *path, uint64_t line, const char *cause,
		sfs_time time)
{
	if (list->count > MOST)
		return;
	SFS_EACH (known, list)
		if (known->line == line && sfs_same(known->cause, cause) &&
		    sfs_same(known->path, path))
			return;
	if (list->count == MOST)
		cause = "more problems from here on are not listed";

	const struct sfs_problem problem = { sfs_strdup(path), line, sfs_strdup(cause), time };

	SFS_PUSH(list, problem);
}

void sfs_problems_add(struct sfs_problems *list, const char *path, uint64_t line, const char *cause)
{
	add(list, path, line, cause, sfs_now());
}

void sfs_problems_note(struct sfs_problems *list, const char *path, int err)
{
	if (err)
		sfs_problems_add(list, path, 0, sfs_error_text(err));
}

const char *sfs_problem_cause(int err, const char *path)
{
	struct sfs_str cause = sfs_str(sfs_error_text(err));

	if (sfs_str_take(&cause, path))
		sfs_str_take(&cause, ": ");
	return cause.data;
}

void sfs_problems_add_all(struct sfs_problems *list, const struct sfs_problems *more)
{
	SFS_EACH (problem, more)
		add(list, problem->path, problem->line, problem->cause, problem->time);
}

void sfs_problems_pack(struct sfs_buf *out, const struct sfs_problems *list)
{
	sfs_pack_number(out, list->count);
	SFS_EACH (problem, list) {
		sfs_pack_str(out, sfs_str(problem->path));
		sfs_pack_number(out, problem->line);
		sfs_pack_number(out, (uint64_t)problem->time);
		sfs_pack_str(out, sfs_str(problem->cause));
	}
}

void sfs_problems_unpack(struct sfs_problems *out, struct sfs_unpacker *in)
{
	for (size_t count = sfs_unpack_count(in); count; count--) {
		const char *path = sfs_unpack_str(in).data;
		const uint64_t line = sfs_unpack_number(in);
		const sfs_time time = (sfs_time)sfs_unpack_number(in);

		add(out, path, line, sfs_unpack_str(in).data, time);
	}
}

void sfs_problems_release(struct sfs_problems *list)
{
	SFS_EACH (problem, list) {
		free(problem->path);
		free(problem->cause);
	}
	free(list->items);
	*list = (struct sfs_problems){ 0 };
}
