/* parse-lines FILE...: the benchmark's baseline. json-c parses each line, and nothing is kept. */
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	json_tokener *tokener = json_tokener_new();
	size_t capacity = 0;
	char *line = NULL;
	int failed = !tokener;

	for (int i = 1; !failed && i < argc; i++) {
		FILE *file = fopen(argv[i], "re");

		failed = !file;
		for (ssize_t len; !failed && (len = getline(&line, &capacity, file)) > 0;) {
			json_tokener_reset(tokener);
			json_object_put(json_tokener_parse_ex(tokener, line, (int)len));
		}
		if (file)
			fclose(file);
		if (failed)
			fprintf(stderr, "parse-lines: cannot read %s\n", argv[i]);
	}
	free(line);
	if (tokener)
		json_tokener_free(tokener);
	return failed;
}
