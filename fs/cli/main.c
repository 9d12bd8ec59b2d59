#include <stdio.h>

int main(void)
{
	return puts("sesfs " SESFS_VERSION) < 0;
}
