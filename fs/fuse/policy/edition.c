#include "fs/fuse/policy/edition.h"

#include "core/views/follow.h"

static void set_text(struct sfs_edition *edition, struct sfs_text *held)
{
	sfs_text_drop(edition->text);
	edition->text = held;
}

void sfs_edition_release(struct sfs_edition *edition)
{
	set_text(edition, NULL);
}

static bool may_be_walking(const struct sfs_edition *edition, const struct sfs_visit *visit)
{
	bool is_listed = edition->walker_count > SFS_WALKERS_MAX;

	for (unsigned i = 0; !is_listed && i < edition->walker_count; i++)
		is_listed = edition->walkers[i] == visit->thread;
	return is_listed && visit->now < edition->walkers_until;
}

static void add_walker(struct sfs_edition *edition, const struct sfs_visit *visit, int64_t name_ms)
{
	if (visit->now >= edition->walkers_until)
		edition->walker_count = 0;
	if (!may_be_walking(edition, visit) && edition->walker_count++ < SFS_WALKERS_MAX)
		edition->walkers[edition->walker_count - 1] = visit->thread;
	if (name_ms)
		edition->walker_count = SFS_WALKERS_MAX + 1;
	edition->walkers_until =
		SFS_MAX(edition->walkers_until, visit->now + name_ms + SFS_WALK_MS);
}

/*
 * stat and fstat look alike. A thread that is not the reader, and cannot have come by name, must
 * have been handed the reader's descriptor.
 */
static bool is_walker(const struct sfs_edition *edition, const struct sfs_visit *visit)
{
	return !visit->has_descriptor && visit->thread != edition->reader &&
	       may_be_walking(edition, visit);
}

void sfs_edition_withdraw(struct sfs_edition *edition, int64_t now)
{
	edition->is_withdrawn = true;
	edition->walkers_until = SFS_MIN(edition->walkers_until, now + SFS_WALK_MS);
}

static void issue(struct sfs_edition *edition, const struct sfs_content *content)
{
	edition->is_issued = true;
	edition->attr = content->attr;
	edition->version = sfs_text_version(content->text);
	edition->kernel_size = content->attr.size;
}

/* Whether the size and pages are still the file's. If they should be and are not, it withdraws. */
static bool compare(struct sfs_edition *edition, const struct sfs_visit *visit,
		    const struct sfs_content *content)
{
	if (edition->is_uncached)
		return false;
	if (edition->version == sfs_text_version(content->text))
		return true;
	sfs_edition_withdraw(edition, visit->now);
	return false;
}

static void stop_caching(struct sfs_edition *edition)
{
	edition->is_uncached = true;
	set_text(edition, NULL);
}

bool sfs_edition_offer(struct sfs_edition *edition, const struct sfs_visit *visit,
		       const struct sfs_content *content, int64_t name_ms)
{
	if (content && !edition->is_issued)
		issue(edition, content);
	else if (content)
		compare(edition, visit, content);
	if (visit->retry == SFS_TO_WRITE && edition->readers)
		sfs_edition_withdraw(edition, visit->now);
	if (edition->is_withdrawn)
		return false;
	if (visit->retry == SFS_TO_WRITE)
		stop_caching(edition); /* so that no reader gets there first */
	if (content)
		edition->attr = content->attr;
	add_walker(edition, visit, name_ms);
	return true;
}

void sfs_edition_reserve(struct sfs_edition *edition, const struct sfs_visit *visit,
			 const struct sfs_content *content)
{
	issue(edition, content);
	sfs_edition_withdraw(edition, visit->now);
	set_text(edition, sfs_text_hold(content->text));
}

/*
 * A retry finds an edition that its lookup has not prepared only where no name leads there, as
 * through /dev/stdin or a bind mount. Then it shares the edition as well as it can.
 */
enum sfs_access sfs_edition_open(struct sfs_edition *edition, const struct sfs_visit *visit,
				 const struct sfs_content *content, bool for_writing)
{
	const bool is_current = compare(edition, visit, content);
	const bool is_fit =
		!edition->is_withdrawn && !edition->readers && (is_current || for_writing);

	if ((!is_fit && !visit->retry) || (for_writing && edition->readers)) {
		sfs_edition_withdraw(edition, visit->now);
		return SFS_REFUSED;
	}
	if (for_writing || (!edition->text && !is_current)) {
		stop_caching(edition);
		return SFS_UNCACHED;
	}
	if (!edition->text)
		set_text(edition, sfs_text_hold(content->text));
	edition->readers++;
	edition->reader = visit->thread;
	return SFS_CACHED;
}

void sfs_edition_close(struct sfs_edition *edition, enum sfs_access access)
{
	if (access == SFS_CACHED && !--edition->readers)
		set_text(edition, NULL);
}

bool sfs_edition_may_set(struct sfs_edition *edition, const struct sfs_visit *visit)
{
	if (!edition->readers)
		stop_caching(edition);
	return !edition->readers || visit->retry || !is_walker(edition, visit);
}

/* A reader stays with the version that it opened, plus whatever is appended. */
static void follow(struct sfs_edition *edition, const struct sfs_content *content)
{
	const uint64_t old_size = sfs_text_size(edition->text);

	set_text(edition, sfs_text_follow(edition->text, content->text));
	edition->version = sfs_text_version(edition->text);
	if (edition->text == content->text || sfs_text_size(edition->text) > old_size)
		edition->attr = content->attr;
	edition->attr.size = sfs_text_size(edition->text);
}

struct sfs_attr sfs_edition_stat(struct sfs_edition *edition, const struct sfs_visit *visit,
				 const struct sfs_content *content)
{
	const bool is_current = content && compare(edition, visit, content);
	const bool may_follow = content && edition->text && !is_walker(edition, visit);

	/* This is asked first, so that a message cannot settle unnoticed in between. */
	const bool is_complete = is_current || (may_follow && !sfs_text_delay(content->text));

	if (may_follow)
		follow(edition, content);
	if (content && !edition->text) {
		edition->attr = content->attr;
		edition->is_uncached = !is_current;
	}

	struct sfs_attr answer = edition->attr;

	/* A change is sure to invalidate only the attributes of a file that is open. */
	answer.is_steady &= edition->readers && is_complete;
	return answer;
}

bool sfs_edition_must_grow(const struct sfs_edition *edition)
{
	return edition->text && edition->attr.size > edition->kernel_size;
}

void sfs_edition_grown(struct sfs_edition *edition, uint64_t size)
{
	edition->kernel_size = SFS_MAX(edition->kernel_size, size);
}
