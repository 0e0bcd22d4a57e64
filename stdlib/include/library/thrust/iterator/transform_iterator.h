#include <thrust/detail/all.h>
