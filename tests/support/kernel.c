#include "tests/support/kernel.h"

#include <pthread.h>
#include <semaphore.h>

#include "fs/fuse/policy/retries.h"
#include "tests/support/support.h"

enum {
	PAGE_SIZE = 8,
	PAGES = KERNEL_FILE_MAX / PAGE_SIZE,
	NAME_MS = 1000000,
	STALL_ODDS = 12,
	STALL_MAX = 60
};

struct page {
	bool is_there, is_locked;
	char bytes[PAGE_SIZE];
};

struct kernel_inode {
	struct sfs_edition edition; /* the server's, like `opens` */
	unsigned opens;

	uint64_t size, attr_version;
	bool is_known, has_attr;
	struct page pages[PAGES];
};

struct runner {
	pthread_t thread;
	sem_t turn;
	bool is_done;
	unsigned stall; /* turns to sit out */
};

static struct {
	uint64_t seed;
	enum kernel_flaw flaw;
	bool remembers_names;
	int64_t now;

	struct runner runners[KERNEL_THREADS];
	struct runner *running;
	void (*job)(pid_t thread);

	struct kernel_version file, acknowledged;
	struct sfs_retries retries;
	SFS_ARRAY(struct kernel_inode *) inodes;
	struct kernel_inode *named;  /* by the server */
	struct kernel_inode *dentry; /* by the kernel, if it may remember that */
	unsigned lookups;	     /* in flight */
	uint64_t attr_version;
} model;

uint32_t kernel_random(uint32_t bound)
{
	return random_below(&model.seed, bound);
}

/* Hands the turn on, to nobody if all are done. Says whether it stays with the caller. */
static bool pass_turn(void)
{
	const struct runner *before = model.running;
	bool are_done = true;

	for (size_t i = 0; i < KERNEL_THREADS; i++)
		are_done &= model.runners[i].is_done;
	for (model.running = NULL; !are_done && !model.running;) {
		struct runner *next = &model.runners[kernel_random(KERNEL_THREADS)];

		if (next->stall)
			next->stall--;
		else if (!next->is_done)
			model.running = next;
	}
	if (model.running == before)
		return true;
	if (model.running)
		sem_post(&model.running->turn);
	return false;
}

static void preempt(void)
{
	struct runner *self = model.running;

	if (!self)
		return;
	if (!kernel_random(STALL_ODDS))
		self->stall = kernel_random(STALL_MAX);
	if (!pass_turn())
		sem_wait(&self->turn);
}

static void *run_job(void *context)
{
	struct runner *self = context;

	sem_wait(&self->turn);
	model.job((pid_t)(self - model.runners) + 1);
	self->is_done = true;
	pass_turn();
	return NULL;
}

void kernel_run(void (*job)(pid_t thread))
{
	model.job = job;
	for (size_t i = 0; i < KERNEL_THREADS; i++) {
		model.runners[i] = (struct runner){ 0 };
		sem_init(&model.runners[i].turn, 0, 0);
		assert_int_equal(
			pthread_create(&model.runners[i].thread, NULL, run_job, &model.runners[i]),
			0);
	}
	pass_turn();
	for (size_t i = 0; i < KERNEL_THREADS; i++)
		pthread_join(model.runners[i].thread, NULL);
	for (size_t i = 0; i < KERNEL_THREADS; i++)
		sem_destroy(&model.runners[i].turn);
	model.now += SFS_WALK_MS;
}

void kernel_start(uint64_t seed, bool remembers_names, enum kernel_flaw flaw)
{
	memset(&model, 0, sizeof(model));
	model.seed = seed;
	model.remembers_names = remembers_names;
	model.flaw = flaw;
	model.file = model.acknowledged = (struct kernel_version){ 'A', 3 };
}

void kernel_stop(void)
{
	SFS_EACH (inode, &model.inodes) {
		sfs_edition_release(&(*inode)->edition);
		free(*inode);
	}
	free(model.inodes.items);
	sfs_retries_release(&model.retries);
}

/* The server's side. */

static struct sfs_content render(void)
{
	struct sfs_buf bytes = { 0 };

	while (bytes.len < model.file.size)
		sfs_buf_putc(&bytes, model.file.letter);
	return (struct sfs_content){ { .size = model.file.size, .is_steady = true },
				     sfs_text_of_bytes(&bytes) };
}

static struct sfs_visit visit_of(pid_t thread, bool has_descriptor)
{
	return (struct sfs_visit){ thread, model.now,
				   sfs_retries_find(&model.retries, thread, model.now),
				   has_descriptor };
}

static struct kernel_inode *new_inode(void)
{
	struct kernel_inode *inode = sfs_alloc(sizeof(*inode));

	SFS_PUSH(&model.inodes, inode);
	return inode;
}

static struct kernel_inode *serve_lookup(struct sfs_attr *out, bool *is_lasting, pid_t thread)
{
	const struct sfs_visit visit = model.flaw == FLAW_FORGETS_RETRIES
					       ? (struct sfs_visit){ thread, model.now }
					       : visit_of(thread, false);
	const struct sfs_content content = render();
	const bool is_reserved = visit.retry == SFS_TO_READ;
	struct kernel_inode *inode = is_reserved || !model.named ? new_inode() : model.named;

	*is_lasting = model.remembers_names && !is_reserved;
	if (is_reserved)
		sfs_edition_reserve(&inode->edition, &visit, &content);
	while (!is_reserved &&
	       !sfs_edition_offer(&inode->edition, &visit, &content, *is_lasting ? NAME_MS : 0))
		inode = new_inode();
	if (!is_reserved)
		model.named = inode;
	*out = inode->edition.attr;
	out->is_steady &= !is_reserved;
	sfs_text_drop(content.text);
	return inode;
}

/* The kernel's side. */

static void invalidate_attr(struct kernel_inode *inode)
{
	inode->attr_version = ++model.attr_version;
	inode->has_attr = false;
}

static void drop_pages(struct kernel_inode *inode, uint64_t from)
{
	for (size_t i = from / PAGE_SIZE; i < PAGES; i++) {
		while (inode->pages[i].is_locked)
			preempt();
		inode->pages[i].is_there = false;
	}
}

/* fuse_change_attributes() */
static void take_attr(struct kernel_inode *inode, const struct sfs_attr *attr, uint64_t asked_at)
{
	const uint64_t old_size = inode->size;

	/* An invalidation does not reach an inode that the kernel does not have yet. */
	if (inode->is_known && inode->attr_version > asked_at)
		return;
	inode->attr_version = ++model.attr_version;
	inode->has_attr = attr->is_steady;
	inode->size = attr->size;
	if (inode->is_known && old_size != attr->size) {
		preempt();
		drop_pages(inode, 0);
	}
	inode->is_known = true;
}

static struct kernel_inode *walk(pid_t thread, bool revalidates)
{
	struct kernel_inode *inode = revalidates ? NULL : model.dentry;
	const uint64_t asked_at = model.attr_version;
	struct sfs_attr attr;
	bool is_lasting;

	if (!inode) {
		model.lookups++;
		preempt();
		inode = serve_lookup(&attr, &is_lasting, thread);
		preempt();
		take_attr(inode, &attr, asked_at);
		model.dentry = is_lasting ? inode : NULL;
		model.lookups--;
	}
	preempt();
	return inode;
}

static struct sfs_attr serve_getattr(struct kernel_inode *inode, pid_t thread, bool has_descriptor)
{
	const struct sfs_visit visit =
		visit_of(thread, has_descriptor || model.flaw == FLAW_ANYONE_GROWS);
	const struct sfs_content content = render();
	const struct sfs_attr attr = sfs_edition_stat(&inode->edition, &visit, &content);
	const uint64_t old_size = inode->edition.kernel_size;

	sfs_text_drop(content.text);
	if (sfs_edition_must_grow(&inode->edition) && model.flaw != FLAW_ANSWER_GROWS) {
		preempt();
		invalidate_attr(inode);
		drop_pages(inode, old_size);
		preempt();
		if (attr.size > inode->size) { /* fuse_notify_store() */
			invalidate_attr(inode);
			inode->size = attr.size;
		}
		preempt();
		sfs_edition_grown(&inode->edition, attr.size);
	}
	return attr;
}

/* fuse_update_get_attr(), which shows the answer whether or not it takes it. */
static uint64_t update_attr(struct kernel_inode *inode, pid_t thread, bool has_descriptor)
{
	const uint64_t asked_at = model.attr_version;

	if (inode->has_attr)
		return inode->size;
	preempt();

	const struct sfs_attr attr = serve_getattr(inode, thread, has_descriptor);

	preempt();
	take_attr(inode, &attr, asked_at);
	return attr.size;
}

/* Its holder keeps what a page had, even once the page is dropped. */
static struct page get_page(struct kernel_inode *inode, uint64_t offset)
{
	struct page *page = &inode->pages[offset / PAGE_SIZE];
	const uint64_t start = offset - offset % PAGE_SIZE;
	struct sfs_buf bytes = { 0 };

	while (page->is_locked)
		preempt();
	if (page->is_there)
		return *page;

	const uint64_t asked_at = model.attr_version;

	*page = (struct page){ .is_locked = true };
	preempt();
	sfs_text_read(&bytes, inode->edition.text, start, PAGE_SIZE);
	preempt();
	if (bytes.len)
		memcpy(page->bytes, bytes.data, bytes.len);
	if (bytes.len < PAGE_SIZE && start + bytes.len < inode->size &&
	    asked_at >= inode->attr_version) {
		inode->attr_version = ++model.attr_version; /* fuse_short_read() */
		inode->size = start + bytes.len;
	}
	page->is_there = true;
	page->is_locked = false;
	sfs_buf_release(&bytes);
	return *page;
}

struct kernel_version kernel_written(void)
{
	return model.file;
}

struct kernel_version kernel_acknowledged(void)
{
	return model.acknowledged;
}

/* The change is acknowledged before the name is invalidated, which waits for lookups. */
void kernel_change(bool is_rewrite)
{
	const uint64_t longer = model.file.size + 1 + kernel_random(PAGE_SIZE / 2);

	if (is_rewrite || longer > KERNEL_FILE_MAX)
		model.file = (struct kernel_version){ (char)(model.file.letter + 1),
						      1 + kernel_random(2 * PAGE_SIZE) };
	else
		model.file.size = longer;

	const struct kernel_version made = model.file;

	preempt();
	SFS_EACH (inode, &model.inodes)
		if ((*inode)->opens || model.remembers_names)
			invalidate_attr(*inode);
	if (made.letter > model.acknowledged.letter ||
	    (made.letter == model.acknowledged.letter && made.size > model.acknowledged.size))
		model.acknowledged = made;
	do
		preempt();
	while (model.remembers_names && model.lookups);
	model.dentry = NULL;
	for (size_t i = 0; model.remembers_names && i < model.inodes.count; i++)
		sfs_edition_withdraw(&model.inodes.items[i]->edition, model.now);
}

static enum sfs_access serve_open(struct kernel_inode *inode, pid_t thread, bool for_writing)
{
	const enum sfs_purpose purpose = for_writing ? SFS_TO_WRITE : SFS_TO_READ;
	struct sfs_visit visit = visit_of(thread, false);
	const struct sfs_content content = render();

	if (model.flaw == FLAW_SHARES && inode->edition.readers && !for_writing &&
	    inode->edition.version == sfs_text_version(content.text))
		visit.retry = SFS_TO_READ;

	const enum sfs_access access =
		sfs_edition_open(&inode->edition, &visit, &content, for_writing);

	sfs_retries_note(&model.retries, thread, model.now,
			 access == SFS_REFUSED ? purpose : SFS_NO_PURPOSE);
	inode->opens += access != SFS_REFUSED;
	sfs_text_drop(content.text);
	return access;
}

/* A writer opens with O_TRUNC. */
bool kernel_open(struct kernel_file *out, pid_t thread, bool for_writing)
{
	out->access = SFS_REFUSED;
	for (int tries = 0; tries < 2 && out->access == SFS_REFUSED; tries++) {
		out->inode = walk(thread, tries);
		out->access = serve_open(out->inode, thread, for_writing);
		preempt();
	}
	if (out->access == SFS_REFUSED) {
		out->inode = NULL;
	} else if (for_writing) {
		invalidate_attr(out->inode);
		out->inode->size = 0;
		drop_pages(out->inode, 0);
	}
	return out->inode != NULL;
}

void kernel_close(struct kernel_file *file)
{
	preempt();
	sfs_edition_close(&file->inode->edition, file->access);
	file->inode->opens--;
	file->inode = NULL;
}

bool kernel_chmod(pid_t thread)
{
	for (int tries = 0; tries < 2; tries++) {
		struct kernel_inode *inode = walk(thread, tries);
		const struct sfs_visit visit = visit_of(thread, false);
		const bool may_set = sfs_edition_may_set(&inode->edition, &visit);

		sfs_retries_note(&model.retries, thread, model.now,
				 may_set ? SFS_NO_PURPOSE : SFS_TO_WRITE);
		preempt();
		if (may_set) {
			struct sfs_attr attr = serve_getattr(inode, thread, false);

			preempt();
			attr.is_steady = false;
			take_attr(inode, &attr, UINT64_MAX);
			return true;
		}
	}
	return false;
}

uint64_t kernel_stat(pid_t thread)
{
	return update_attr(walk(thread, false), thread, false);
}

uint64_t kernel_fstat(const struct kernel_file *file, pid_t thread)
{
	return update_attr(file->inode, thread, false);
}

uint64_t kernel_seek_end(const struct kernel_file *file, pid_t thread)
{
	update_attr(file->inode, thread, true);
	preempt();
	return file->inode->size;
}

/* filemap_read() looks at the size again once it has the page. */
uint64_t kernel_sendfile(char *out, const struct kernel_file *file, uint64_t offset)
{
	while (offset < file->inode->size) {
		const struct page page = get_page(file->inode, offset);
		const uint64_t end = offset - offset % PAGE_SIZE + PAGE_SIZE;

		preempt();
		for (; offset < SFS_MIN(end, file->inode->size); offset++)
			out[offset] = page.bytes[offset % PAGE_SIZE];
	}
	return offset;
}

uint64_t kernel_read(char *out, const struct kernel_file *file, pid_t thread, uint64_t offset)
{
	update_attr(file->inode, thread, true);
	preempt();
	return kernel_sendfile(out, file, offset);
}

uint64_t kernel_map(char *out, const struct kernel_file *file, uint64_t size)
{
	uint64_t offset = 0;

	while (offset < size && offset < file->inode->size) {
		const struct page page = get_page(file->inode, offset);

		memcpy(out + offset, page.bytes, PAGE_SIZE);
		offset = SFS_MIN(size, offset + PAGE_SIZE);
		preempt();
	}
	return offset;
}
