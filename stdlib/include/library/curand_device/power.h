// Jumping ahead in a linear generator.
//
// One step is a linear map S with a characteristic polynomial P, and P(S) = 0. So S^n = J(S), where J is x^n mod P,
// and the state n steps on is a weighted sum of the next few states, with J's coefficients as the weights.
#pragma once

namespace __mc_curand {

template <class Polynomial> __device__ Polynomial power(Polynomial base, unsigned long long exponent) {
    Polynomial result = {{1}};
    for (; exponent != 0; exponent /= 2) {
        if (exponent & 1) result = result.times(base);
        base = base.times(base);
    }
    return result;
}

}
