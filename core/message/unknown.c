#include "core/message/unknown.h"

#include "core/base/utf8.h"

enum {
	TYPES_MAX = 40,
	NAME_COLUMNS = 60
};

static struct sfs_unknown_type *find(const struct sfs_unknown_types *list, const char *name)
{
	SFS_EACH (type, list)
		if (sfs_same(type->name, name))
			return type;
	return NULL;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct sfs_unknown_type *)a)->name,
		      ((const struct sfs_unknown_type *)b)->name);
}

void sfs_unknown_types_add(struct sfs_unknown_types *list, struct sfs_str name, uint64_t count)
{
	struct sfs_buf line = { 0 };

	sfs_utf8_add_line(&line, name, NAME_COLUMNS);

	const char *shown = line.len ? line.data : "(no type)";

	if (list->count >= TYPES_MAX && !find(list, shown))
		shown = "(others)";

	struct sfs_unknown_type *known = find(list, shown);

	if (known) {
		known->count += count;
	} else {
		SFS_PUSH(list, ((struct sfs_unknown_type){ sfs_strdup(shown), count }));
		SFS_SORT(list, compare_names);
	}
	sfs_buf_release(&line);
}

void sfs_unknown_types_add_all(struct sfs_unknown_types *list, const struct sfs_unknown_types *more)
{
	SFS_EACH (type, more)
		sfs_unknown_types_add(list, sfs_str(type->name), type->count);
}

void sfs_unknown_types_pack(struct sfs_buf *out, const struct sfs_unknown_types *list)
{
	sfs_pack_number(out, list->count);
	SFS_EACH (type, list) {
		sfs_pack_str(out, sfs_str(type->name));
		sfs_pack_number(out, type->count);
	}
}

void sfs_unknown_types_unpack(struct sfs_unknown_types *out, struct sfs_unpacker *in)
{
	for (size_t left = sfs_unpack_count(in); left && !in->failed; left--) {
		const struct sfs_str name = sfs_unpack_str(in);

		sfs_unknown_types_add(out, name, sfs_unpack_number(in));
	}
}

void sfs_unknown_types_release(struct sfs_unknown_types *list)
{
	SFS_EACH (type, list)
		free(type->name);
	free(list->items);
	*list = (struct sfs_unknown_types){ 0 };
}
