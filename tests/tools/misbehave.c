/* Commits the named fault and then fails, so that a test can see what each sanitizer does. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Being volatile, these hide the faults from the compiler. */
static char *volatile block;
static volatile int number = INT_MAX;

int main(int argc, char **argv)
{
	const char *fault = argc > 1 ? argv[1] : "";

	block = malloc(1);
	if (!strcmp(fault, "leak"))
		block = NULL;
	if (!strcmp(fault, "overflow"))
		number = number + 1;
	free(block);
	if (!strcmp(fault, "double-free"))
		free(block); /* NOLINT(clang-analyzer-unix.Malloc) */
	return EXIT_FAILURE;
}
