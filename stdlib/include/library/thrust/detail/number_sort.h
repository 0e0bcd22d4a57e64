// Arrays of numbers in their natural order need none of the program's code, so the library sorts them natively.
#pragma once

#include <thrust/detail/copy.h>

// Sorts `n` keys stably by their bits from `first_bit` to before `last_bit`, and moves `values` with them, unless that
// is null. `kind` is 'u', 'i' or 'f'.
extern "C" cudaError_t __minicuda_sort(void *keys, char kind, size_t key_size, void *values, size_t value_size,
                                       size_t n, bool descending, int first_bit, int last_bit, cudaStream_t stream);

namespace thrust {
namespace detail {

template <class T> constexpr bool is_number = std::is_arithmetic<T>::value && sizeof(T) <= 8;
template <class T>
constexpr char number_kind = std::is_floating_point<T>::value ? 'f' : std::is_signed<T>::value ? 'i' : 'u';

template <class Less, class T>
constexpr bool is_ascending = is_same<Less, less<T>>::value || is_same<Less, less<>>::value;
template <class Less, class T>
constexpr bool is_descending = is_same<Less, greater<T>>::value || is_same<Less, greater<>>::value;

template <class It, class Less, class T = value_of<It>>
constexpr bool sorts_as_numbers =
    is_number<T> && copies_as_bytes<It, It> && (is_ascending<Less, T> || is_descending<Less, T>);

template <class Keys, class Values, class Less>
void sort_numbers(parallel policy, Keys keys, index n, Values values, Less) {
    typedef value_of<Keys> T;
    if (n <= 0) return;
    detail::check(__minicuda_sort(detail::address_of(keys, 0), number_kind<T>, sizeof(T), detail::address_of(values, 0),
                                  sizeof(value_of<Values>), n, is_descending<Less, T>, 0, 8 * sizeof(T), policy.stream),
                  "Thrust could not sort");
    if (policy.waits) detail::check(cudaStreamSynchronize(policy.stream), "Thrust could not sort");
}

}  // namespace detail
}  // namespace thrust
