// What the cases share.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition)                                     \
  do {                                                        \
    if (!(condition)) {                                       \
      printf("line %d: %s is false\n", __LINE__, #condition); \
      exit(1);                                                \
    }                                                         \
  } while (0)
