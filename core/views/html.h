/* Private to core/views: untrusted text as HTML that can run nothing and fetch nothing. */
#ifndef SFS_VIEWS_HTML_H
#define SFS_VIEWS_HTML_H

#include "core/base/buf.h"

/* Fit for an element, or for an attribute in double quotes. Control characters show as pictures. */
void sfs_html_add_text(struct sfs_buf *out, struct sfs_str text);

void sfs_html_add_block(struct sfs_buf *out, struct sfs_str text); /* as a <pre> */
void sfs_html_add_diff(struct sfs_buf *out, struct sfs_str diff);  /* the same, coloured */

/* Renders GitHub's Markdown, whose HTML, links and images stay text. Line ends are kept. */
void sfs_html_add_markdown(struct sfs_buf *out, struct sfs_str text);

#endif
