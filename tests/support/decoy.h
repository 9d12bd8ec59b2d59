/* A stand-in for the logins that agents keep beside their history. */
#ifndef SFS_TESTS_DECOY_H
#define SFS_TESTS_DECOY_H

#define DECOY "DECOY-MUST-NEVER-BE-SHOWN"

/* The file may be compressed, as a kept file's segments are. */
void expect_no_decoy_in(const char *path);

#endif
