// <type_traits>. Each trait is defined by its `_v` or `_t` form, and a macro adds the struct.

namespace std {
template <class T, T V> struct integral_constant {
    static constexpr T value = V;
    using value_type = T;
    using type = integral_constant;
    constexpr operator T() const { return V; }
    constexpr T operator()() const { return V; }
};
template <bool B> using bool_constant = integral_constant<bool, B>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
template <class...> using void_t = void;
template <class T> __device__ T &&declval();

template <bool, class = void> struct enable_if {};
template <class T> struct enable_if<true, T> { using type = T; };
template <bool B, class T = void> using enable_if_t = typename enable_if<B, T>::type;
template <bool, class T, class> struct conditional { using type = T; };
template <class T, class F> struct conditional<false, T, F> { using type = F; };
template <bool B, class T, class F> using conditional_t = typename conditional<B, T, F>::type;

#define MC_CHANGE(name, ...) \
    template <class T> struct name { using type = __VA_ARGS__; }; \
    template <class T> using name##_t = typename name<T>::type;
#define MC_STRIP(name, pattern) template <class T> struct name<pattern> { using type = T; };
#define MC_TEST(name, ...) \
    template <class T> constexpr bool name##_v = __VA_ARGS__; \
    template <class T> struct name : bool_constant<name##_v<T>> {};
#define MC_RELATION(name, ...) \
    template <class T, class U> constexpr bool name##_v = __VA_ARGS__; \
    template <class T, class U> struct name : bool_constant<name##_v<T, U>> {};
#define MC_BUILTIN(name) MC_TEST(name, __builtin_trait<T>(#name))

MC_CHANGE(type_identity, T)
MC_CHANGE(remove_const, T) MC_STRIP(remove_const, const T)
MC_CHANGE(remove_volatile, T) MC_STRIP(remove_volatile, volatile T)
MC_CHANGE(remove_reference, T) MC_STRIP(remove_reference, T &) MC_STRIP(remove_reference, T &&)
MC_CHANGE(remove_pointer, T) MC_STRIP(remove_pointer, T *) MC_STRIP(remove_pointer, T *const)
MC_CHANGE(remove_extent, T) MC_STRIP(remove_extent, T[])
template <class T, size_t N> struct remove_extent<T[N]> { using type = T; };
MC_CHANGE(remove_cv, remove_const_t<remove_volatile_t<T>>)
MC_CHANGE(remove_cvref, remove_cv_t<remove_reference_t<T>>)
MC_CHANGE(add_const, const T)
MC_CHANGE(add_volatile, volatile T)
MC_CHANGE(add_pointer, remove_reference_t<T> *)
MC_CHANGE(add_lvalue_reference, T &)
MC_CHANGE(add_rvalue_reference, T &&)
MC_CHANGE(underlying_type, decltype(__builtin_trait<T>("underlying_type")))
template <class T> __device__ T __mc_decayed(T);
MC_CHANGE(decay, decltype(__mc_decayed(declval<T>())))
template <> struct decay<void> { using type = void; };

MC_RELATION(is_same, false)
template <class T> constexpr bool is_same_v<T, T> = true;
MC_RELATION(is_base_of, __builtin_trait<T, U>("is_base_of"))
MC_RELATION(is_convertible, __builtin_trait<T, U>("is_convertible"))
template <class T, class... Us> constexpr bool __mc_is_one_of = (is_same_v<remove_cv_t<T>, Us> || ...);

MC_BUILTIN(is_class) MC_BUILTIN(is_union) MC_BUILTIN(is_enum) MC_BUILTIN(is_function) MC_BUILTIN(is_empty)
MC_BUILTIN(is_member_pointer) MC_BUILTIN(is_polymorphic) MC_BUILTIN(is_trivially_copyable)
MC_BUILTIN(is_trivially_destructible) MC_BUILTIN(is_trivially_default_constructible)
MC_TEST(is_trivial, is_trivially_copyable_v<T> && is_trivially_default_constructible_v<T>)
MC_TEST(is_void, __mc_is_one_of<T, void>)
MC_TEST(is_null_pointer, __mc_is_one_of<T, nullptr_t>)
MC_TEST(is_floating_point, __mc_is_one_of<T, float, double>)
MC_TEST(is_unsigned, __mc_is_one_of<T, bool, unsigned char, unsigned short, unsigned, unsigned long,
        unsigned long long>)
MC_TEST(is_signed, __mc_is_one_of<T, char, signed char, short, int, long, long long, float, double>)
MC_TEST(is_arithmetic, is_signed_v<T> || is_unsigned_v<T>)
MC_TEST(is_integral, is_arithmetic_v<T> && !is_floating_point_v<T>)
MC_TEST(is_fundamental, is_arithmetic_v<T> || is_void_v<T> || is_null_pointer_v<T>)
MC_TEST(is_const, !is_same_v<T, remove_const_t<T>>)
MC_TEST(is_volatile, !is_same_v<T, remove_volatile_t<T>>)
MC_TEST(is_pointer, !is_same_v<remove_cv_t<T>, remove_pointer_t<remove_cv_t<T>>>)
MC_TEST(is_array, !is_same_v<T, remove_extent_t<T>>)
MC_TEST(is_reference, !is_same_v<T, remove_reference_t<T>>)
MC_TEST(is_lvalue_reference, false)
template <class T> constexpr bool is_lvalue_reference_v<T &> = true;
MC_TEST(is_rvalue_reference, is_reference_v<T> && !is_lvalue_reference_v<T>)
MC_TEST(is_scalar, is_arithmetic_v<T> || is_enum_v<T> || is_pointer_v<T> || is_member_pointer_v<T>
        || is_null_pointer_v<T>)
MC_TEST(is_object, !is_function_v<T> && !is_reference_v<T> && !is_void_v<T>)
MC_TEST(negation, !T::value)

template <class T> constexpr size_t alignment_of_v = alignof(T);
template <class T> struct alignment_of : integral_constant<size_t, alignof(T)> {};
template <class T> constexpr size_t extent_v = 0;
template <class T, size_t N> constexpr size_t extent_v<T[N]> = N;
template <class T> struct extent : integral_constant<size_t, extent_v<T>> {};

template <class T, class Char, class Short, class Int, class Long, class LongLong>
using __mc_by_size = conditional_t<sizeof(T) == 1, Char, conditional_t<sizeof(T) == 2, Short,
    conditional_t<sizeof(T) == 4, Int, conditional_t<__mc_is_one_of<T, long long, unsigned long long>, LongLong, Long>>>>;
MC_CHANGE(make_signed, __mc_by_size<T, signed char, short, int, long, long long>)
MC_CHANGE(make_unsigned, __mc_by_size<T, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long>)

template <class... Ts> struct conjunction : true_type {};
template <class T, class... Ts>
struct conjunction<T, Ts...> : conditional_t<bool(T::value), conjunction<Ts...>, false_type> {};
template <class... Ts> struct disjunction : false_type {};
template <class T, class... Ts>
struct disjunction<T, Ts...> : conditional_t<bool(T::value), true_type, disjunction<Ts...>> {};
template <class... Ts> constexpr bool conjunction_v = conjunction<Ts...>::value;
template <class... Ts> constexpr bool disjunction_v = disjunction<Ts...>::value;

template <class T, class... Ts> struct common_type { using type = decay_t<T>; };
template <class T, class U, class... Ts>
struct common_type<T, U, Ts...> : common_type<decltype(true ? declval<T>() : declval<U>()), Ts...> {};
template <class... Ts> using common_type_t = typename common_type<Ts...>::type;

// Whether an expression is valid shows in whether a specialisation that mentions it fits.
template <class, class F, class... Args> struct __mc_call : false_type {};
template <class F, class... Args>
struct __mc_call<void_t<decltype(declval<F>()(declval<Args>()...))>, F, Args...> : true_type {};
template <class F, class... Args> using is_invocable = __mc_call<void, F, Args...>;
template <class F, class... Args> constexpr bool is_invocable_v = is_invocable<F, Args...>::value;
template <class F, class... Args> using invoke_result_t = decltype(declval<F>()(declval<Args>()...));
template <class F, class... Args> struct invoke_result { using type = invoke_result_t<F, Args...>; };

template <class, class T, class... Args> struct __mc_construct : false_type {};
template <class T, class... Args>
struct __mc_construct<void_t<decltype(::new ((void *)0) T(declval<Args>()...))>, T, Args...> : true_type {};
template <class T, class... Args> using is_constructible = __mc_construct<void, T, Args...>;
template <class T, class... Args> constexpr bool is_constructible_v = is_constructible<T, Args...>::value;
MC_TEST(is_default_constructible, is_constructible_v<T>)
MC_TEST(is_copy_constructible, is_constructible_v<T, const T &>)
MC_TEST(is_move_constructible, is_constructible_v<T, T &&>)
MC_TEST(is_trivially_copy_constructible, is_copy_constructible_v<T> && is_trivially_copyable_v<T>)

template <class T, class U, class = void> constexpr bool is_assignable_v = false;
template <class T, class U> constexpr bool is_assignable_v<T, U, void_t<decltype(declval<T>() = declval<U>())>> = true;
template <class T, class U> struct is_assignable : bool_constant<is_assignable_v<T, U>> {};
MC_TEST(is_copy_assignable, is_assignable_v<T &, const T &>)
MC_TEST(is_move_assignable, is_assignable_v<T &, T &&>)

template <size_t Size, size_t Align = 16> struct aligned_storage {
    struct type {
        alignas(Align) unsigned char bytes[Size];
    };
};
template <size_t Size, size_t Align = 16> using aligned_storage_t = typename aligned_storage<Size, Align>::type;

#undef MC_CHANGE
#undef MC_STRIP
#undef MC_TEST
#undef MC_RELATION
#undef MC_BUILTIN
}
