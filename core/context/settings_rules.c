/* What a saved settings.json may hold, and how it is normalised. */
#include "core/context/document.h"
#include "core/context/settings.h"

enum {
	STYLE_MAX = 100,
	DEFAULT_RESUME_MINUTES = 30
};

#define DEFAULT_RESUME_MODE "record_assumption_and_proceed"

static const char *const thinking_levels[] = { "off",  "none",	"minimal", "low",  "medium",
					       "high", "xhigh", "max",	   "auto", NULL };
static const char *const resume_modes[] = { "proceed_with_assumption", "move_to_next_task",
					    DEFAULT_RESUME_MODE, NULL };

static const struct sfs_field tool_fields[] = {
	{ "tools_enabled", SFS_FIELD_TEXTS },	   { "tools_disabled", SFS_FIELD_TEXTS },
	{ "tools_allow_groups", SFS_FIELD_TEXTS }, { "tools_deny_groups", SFS_FIELD_TEXTS },
	{ "skills_enabled", SFS_FIELD_TEXTS },	   { "commands_enabled", SFS_FIELD_TEXTS },
	{ "mcp_enabled", SFS_FIELD_TEXTS },	   { "tools_custom", SFS_FIELD_FLAG },
	{ "skills_custom", SFS_FIELD_FLAG },	   { "commands_custom", SFS_FIELD_FLAG },
	{ "mcp_custom", SFS_FIELD_FLAG },	   { 0 },
};

static const struct sfs_field style_fields[] = {
	{ "directness", SFS_FIELD_WHOLE },
	{ "humor", SFS_FIELD_WHOLE },
	{ "caution", SFS_FIELD_WHOLE },
	{ "autonomy", SFS_FIELD_WHOLE },
	{ 0 },
};

static const struct sfs_field consent_fields[] = {
	{ "auto_resume", SFS_FIELD_FLAG },
	{ "auto_resume_enabled", SFS_FIELD_FLAG },
	{ "git_mutations", SFS_FIELD_FLAG },
	{ "autonomous_mutations", SFS_FIELD_FLAG },
	{ "auto_resume_after_minutes", SFS_FIELD_WHOLE },
	{ "allowed_resume_modes", SFS_FIELD_TEXTS },
	{ 0 },
};

static const struct sfs_field settings_fields[] = {
	{ "provider", SFS_FIELD_TEXT },
	{ "model", SFS_FIELD_TEXT },
	{ "thinking_level", SFS_FIELD_CHOICE, .choices = thinking_levels },
	{ SFS_SYSTEM_PROMPT, SFS_FIELD_TEXT },
	{ SFS_PROMPT_OVERRIDE, SFS_FIELD_TEXT },
	{ "tool_config", SFS_FIELD_OBJECT, .fields = tool_fields },
	{ "style_control", SFS_FIELD_OBJECT, .fields = style_fields },
	{ SFS_CONSENT, SFS_FIELD_OBJECT, .fields = consent_fields },
	{ "work_dirs", SFS_FIELD_TEXTS },
	{ "current_dir", SFS_FIELD_TEXT },
	{ 0 },
};

static void normalise_style(json_object *style, SFS_UNUSED const json_object *old)
{
	for (const struct sfs_field *field = style_fields; field->key; field++) {
		const int64_t value = sfs_json_int(style, field->key);

		if (value < 0 || value > STYLE_MAX)
			sfs_json_set(style, field->key,
				     json_object_new_int(value < 0 ? 0 : STYLE_MAX));
	}
}

/* One switch with two names. Turning either off withdraws it, though the other is still written. */
static void normalise_switch(json_object *consent, const json_object *old)
{
	static const char *const keys[] = { "auto_resume", "auto_resume_enabled" };
	bool is_given = false;
	bool is_on = false;
	bool is_withdrawn = false;

	for (size_t i = 0; i < SFS_COUNT(keys); i++) {
		const bool is_there = sfs_json_get(consent, keys[i]) != NULL;

		is_given |= is_there;
		is_on |= sfs_json_flag(consent, keys[i]);
		is_withdrawn |=
			is_there && sfs_json_flag(old, keys[i]) && !sfs_json_flag(consent, keys[i]);
	}
	for (size_t i = 0; is_given && i < SFS_COUNT(keys); i++)
		sfs_json_set(consent, keys[i], json_object_new_boolean(is_on && !is_withdrawn));
}

static void normalise_consent(json_object *consent, const json_object *old)
{
	json_object *modes = json_object_new_array();

	normalise_switch(consent, old);
	if (sfs_json_int(consent, "auto_resume_after_minutes") <= 0)
		sfs_json_set(consent, "auto_resume_after_minutes",
			     json_object_new_int(DEFAULT_RESUME_MINUTES));
	SFS_JSON_EACH (mode, sfs_json_get(consent, "allowed_resume_modes"))
		if (sfs_is_choice(resume_modes, sfs_json_as_text(mode)))
			sfs_json_push(modes, json_object_get(mode));
	if (!sfs_json_count(modes))
		sfs_json_push(modes, sfs_json_new_str(SFS_STR(DEFAULT_RESUME_MODE)));
	sfs_json_set(consent, "allowed_resume_modes", modes);
}

static void normalise_group(json_object *saved, const json_object *old, const char *key,
			    void (*normalise)(json_object *group, const json_object *old),
			    sfs_time now)
{
	json_object *group = sfs_json_get(saved, key);

	if (!group || sfs_same_member(saved, old, key))
		return;
	normalise(group, sfs_json_get(old, key));
	sfs_stamp(group, sfs_json_get(old, key), now);
}

static void normalise_dirs(json_object *saved)
{
	const json_object *dirs = sfs_json_get(saved, "work_dirs");

	SFS_JSON_EACH (dir, dirs)
		if (sfs_json_equal(dir, sfs_json_get(saved, "current_dir")))
			return;
	sfs_json_set_text(saved, "current_dir", sfs_json_as_text(sfs_json_at(dirs, 0)));
}

int sfs_settings_accept(json_object *saved, const json_object *old, sfs_time now)
{
	const int err = sfs_fields_check(saved, old, settings_fields);

	if (err)
		return err;
	normalise_group(saved, old, "style_control", normalise_style, now);
	normalise_group(saved, old, SFS_CONSENT, normalise_consent, now);
	if (!sfs_same_member(saved, old, "work_dirs") ||
	    !sfs_same_member(saved, old, "current_dir"))
		normalise_dirs(saved);
	return 0;
}
