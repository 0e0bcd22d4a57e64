#include "../../common/math_constants.h"
