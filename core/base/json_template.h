/* Writing JSON from a template that shows its shape. */
#ifndef SFS_BASE_JSON_TEMPLATE_H
#define SFS_BASE_JSON_TEMPLATE_H

#include "core/base/json.h"

/*
 * Adds `template`, which may open or close values that other calls fill. It has ' for ", and no
 * blanks between values. A comma is added before it, or where it has one, only if one is due.
 *
 *   %s        a string. NULL leaves the member out, or with %s|null gives null
 *   %.*s      a string of a given length
 *   %-s       JSON text, as it is. NULL leaves the member out
 *   %d        true or false
 *   %jd %ju   a whole number
 */
void sfs_json_printf(struct sfs_buf *out, const char *template, ...) SFS_PRINTF(2, 3);

#endif
