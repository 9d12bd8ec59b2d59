#include "core/context/document.h"

#include <math.h>

#include "core/base/error.h"
#include "core/base/map.h"

bool sfs_is_choice(const char *const *choices, const char *text)
{
	while (*choices && !sfs_same(*choices, text))
		choices++;
	return *choices != NULL;
}

void sfs_add_choices(struct sfs_buf *out, const char *const *choices)
{
	for (const char *const *choice = choices; *choice; choice++)
		sfs_buf_printf(out, "%s%s",
			       choice == choices ? ""
			       : choice[1]	 ? ", "
						 : " or ",
			       *choice);
}

bool sfs_same_member(const json_object *a, const json_object *b, const char *key)
{
	return sfs_json_equal(sfs_json_get(a, key), sfs_json_get(b, key));
}

bool sfs_is_covered_by(const json_object *a, const json_object *b, const char *ignored)
{
	SFS_JSON_MEMBERS (member, a)
		if (!sfs_same(sfs_json_key(member), ignored) &&
		    !sfs_same_member(a, b, sfs_json_key(member)))
			return false;
	return true;
}

void sfs_stamp(json_object *object, const json_object *old, sfs_time now)
{
	static const char key[] = "updated_at";

	if (!sfs_json_is_object(object))
		return;
	if (!old || !sfs_is_covered_by(object, old, key) || !sfs_is_covered_by(old, object, key))
		sfs_json_set_text(object, key, sfs_time_millis(now).text);
	else if (sfs_json_get(old, key))
		sfs_json_set(object, key, json_object_get(sfs_json_get(old, key)));
	else
		json_object_object_del(object, key);
}

static bool tidy_texts(json_object *object, const char *key)
{
	const json_object *list = sfs_json_get(object, key);
	struct sfs_map seen = { 0 };

	SFS_JSON_EACH (item, list)
		if (!sfs_json_is_string(item))
			return false;
	if (!sfs_json_is_array(list))
		return false;

	json_object *tidy = json_object_new_array();

	SFS_JSON_EACH (item, list) {
		const struct sfs_str text = sfs_str_trim(sfs_json_as_str(item));

		if (text.len && sfs_map_mark(&seen, sfs_hash(0, text)))
			sfs_json_push(tidy, sfs_json_new_str(text));
	}
	sfs_json_set(object, key, tidy);
	sfs_map_release(&seen);
	return true;
}

/* Some languages write 20 as 20.0. */
static bool tidy_whole(json_object *object, const char *key)
{
	const double number = sfs_json_number(object, key);

	if (json_object_is_type(sfs_json_get(object, key), json_type_double) &&
	    number == trunc(number) && fabs(number) < INT32_MAX)
		sfs_json_set(object, key, json_object_new_int((int32_t)number));
	return sfs_json_is_integer(sfs_json_get(object, key));
}

static bool tidy_choice(json_object *object, const struct sfs_field *field)
{
	if (!sfs_json_is_string(sfs_json_get(object, field->key)))
		return false;

	const struct sfs_str typed = sfs_str_trim(sfs_json_str(object, field->key));

	for (const char *const *choice = field->choices; *choice; choice++) {
		if (sfs_str_is_nocase(typed, *choice)) {
			sfs_json_set_text(object, field->key, *choice);
			return true;
		}
	}
	if (typed.len)
		return false;
	json_object_object_del(object, field->key);
	return true;
}

/* Whether the value is of the field's type, leaving aside what is inside an object. */
static bool tidy_value(json_object *object, const struct sfs_field *field)
{
	json_object *value = sfs_json_get(object, field->key);

	switch (field->type) {
	case SFS_FIELD_ID:
		if (sfs_json_spelling(value).len && sfs_json_is_integer(value))
			sfs_json_set(object, field->key,
				     sfs_json_new_str(sfs_json_spelling(value)));
		else if (sfs_json_is_integer(value))
			sfs_json_set_text(object, field->key, json_object_get_string(value));
		return sfs_json_is_string(sfs_json_get(object, field->key));
	case SFS_FIELD_TEXT:
		return sfs_json_is_string(value);
	case SFS_FIELD_FLAG:
		return json_object_is_type(value, json_type_boolean);
	case SFS_FIELD_WHOLE:
		return tidy_whole(object, field->key);
	case SFS_FIELD_TEXTS:
		return tidy_texts(object, field->key);
	case SFS_FIELD_CHOICE:
		return tidy_choice(object, field);
	case SFS_FIELD_OBJECT:
		return sfs_json_is_object(value);
	case SFS_FIELD_OBJECTS:
		for (size_t i = 0; i < sfs_json_count(value); i++)
			if (!sfs_json_is_object(sfs_json_at(value, i)))
				return false;
		return sfs_json_is_array(value);
	}
	return false;
}

static int refuse_value(const struct sfs_field *field, const char *label)
{
	static const char *const expected[] = {
		[SFS_FIELD_TEXT] = "a string",
		[SFS_FIELD_FLAG] = "true or false",
		[SFS_FIELD_WHOLE] = "a whole number",
		[SFS_FIELD_TEXTS] = "a list of strings",
		[SFS_FIELD_CHOICE] = "",
		[SFS_FIELD_OBJECT] = "an object",
		[SFS_FIELD_OBJECTS] = "a list of objects",
		[SFS_FIELD_ID] = "a string or a whole number",
	};
	struct sfs_buf choices = { 0 };

	if (field->choices)
		sfs_add_choices(&choices, field->choices);
	sfs_error_set(EINVAL, "\"%s\" must be %s%s", label, expected[field->type],
		      sfs_buf_str(&choices).data);
	sfs_buf_release(&choices);
	return -EINVAL;
}

static int check_object(json_object *object, const json_object *old, const struct sfs_field *fields,
			const char *within);

static int check_field(json_object *object, const json_object *old, const struct sfs_field *field,
		       const char *label)
{
	const json_object *before = sfs_json_get(old, field->key);
	int err = 0;

	if (sfs_json_get(object, field->key) && !tidy_value(object, field))
		return refuse_value(field, label);

	json_object *value = sfs_json_get(object, field->key);

	if (field->is_required && !sfs_str_trim(sfs_json_as_str(value)).len)
		return sfs_fail(EINVAL, "\"%s\" is needed, and cannot be empty", label);
	if (!value)
		json_object_object_del(object, field->key);
	else if (field->type == SFS_FIELD_OBJECT)
		err = check_object(value, before, field->fields, label);
	for (size_t i = 0; !err && field->fields && i < sfs_json_count(value); i++) {
		char *inner = sfs_sprintf("%s[%zu]", label, i);

		err = check_object(sfs_json_at(value, i), sfs_json_at(before, i), field->fields,
				   inner);
		free(inner);
	}
	return err;
}

static int check_object(json_object *object, const json_object *old, const struct sfs_field *fields,
			const char *within)
{
	int err = 0;

	for (const struct sfs_field *field = fields; !err && field->key; field++) {
		if (sfs_json_get(old, field->key) && sfs_same_member(object, old, field->key))
			continue;

		char *label = sfs_sprintf("%s%s%s", within, *within ? "." : "", field->key);

		err = check_field(object, old, field, label);
		free(label);
	}
	return err;
}

int sfs_fields_check(json_object *object, const json_object *old, const struct sfs_field *fields)
{
	return check_object(object, old, fields, "");
}
