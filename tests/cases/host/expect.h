// What the self-checking programs in this folder share.
#pragma once
#include <stdio.h>

static int failures;
#define EXPECT(condition) ((condition) ? 0 : (printf("line %d: %s\n", __LINE__, #condition), ++failures))

static int verdict() {
    puts(failures ? "FAIL" : "PASS");
    return failures != 0;
}
