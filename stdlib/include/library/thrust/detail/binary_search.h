// Binary searches, for one value or for each of a range of values.
#pragma once

#include <thrust/detail/execution.h>

namespace thrust {
namespace detail {

template <class It, class Less> struct sorted_range {
    It it;
    index n;
    Less less;

    // How many elements come before `value`, counting its equals if `Upper`.
    template <bool Upper, class T> THRUST_ANYWHERE index rank(const T &value) {
        index low = 0;
        for (index high = n; low < high;) {
            const index middle = (low + high) >> 1;
            bool is_before;
            if constexpr (Upper) is_before = !less(value, it[middle]);
            else is_before = less(it[middle], value);
            if (is_before) low = middle + 1;
            else high = middle;
        }
        return low;
    }
};

template <class Range, bool Upper> struct rank_in {
    Range range;
    template <class T> THRUST_ANYWHERE index operator()(const T &value) { return range.template rank<Upper>(value); }
};
template <class Range> struct occurs_in {
    Range range;
    template <class T> THRUST_ANYWHERE bool operator()(const T &value) {
        const index at = range.template rank<false>(value);
        return at < range.n && !range.less(value, range.it[at]);
    }
};

#define THRUST_SEARCH(name, Result, result, ...)                                                                    \
    template <class P, class It, class T, class Less = less<>>                                                      \
    THRUST_ANYWHERE auto name(P policy, It first, It last, T value, Less less = Less()) {                           \
        typedef sorted_range<It, Less> Range;                                                                       \
        __VA_ARGS__ search = {{first, last - first, less}};                                                         \
        Result found = detail::first_of<Result>(policy, detail::view(search, detail::always(value)));               \
        return result;                                                                                              \
    }                                                                                                               \
    template <class P, class It, class In, class Out, class Less = less<>>                                          \
    THRUST_ANYWHERE Out name(P policy, It first, It last, In values, In values_end, Out out, Less less = Less()) {  \
        typedef sorted_range<It, Less> Range;                                                                       \
        __VA_ARGS__ search = {{first, last - first, less}};                                                         \
        return detail::assign(policy, values_end - values, detail::view(search, values), out);                      \
    }
THRUST_SEARCH(lower_bound, index, first + found, rank_in<Range, false>)
THRUST_SEARCH(upper_bound, index, first + found, rank_in<Range, true>)
THRUST_SEARCH(binary_search, bool, found, occurs_in<Range>)
#undef THRUST_SEARCH

template <class P, class It, class T, class Less = less<>>
THRUST_ANYWHERE pair<It, It> equal_range(P policy, It first, It last, T value, Less less = Less()) {
    return {detail::lower_bound(policy, first, last, value, less),
            detail::upper_bound(policy, first, last, value, less)};
}

}  // namespace detail

THRUST_ALGORITHM(lower_bound) THRUST_ALGORITHM(upper_bound) THRUST_ALGORITHM(binary_search)
THRUST_ALGORITHM(equal_range)

}  // namespace thrust
