// Packs, lambdas, function pointers and `std`. Each test logs what it computes, on the host and on the device.
#include <stdio.h>
#include <array>
#include <functional>
#include <tuple>
#define HD __host__ __device__

struct Log {
    int count, values[200];
    template <class... Ts> HD void operator()(Ts... each) { ((values[count++] = (int)each), ...); }
};

template <class... Ts> HD auto minus_right(Ts... xs) { return (xs - ...); }
template <class... Ts> HD auto minus_left(Ts... xs) { return (100 - ... - xs); }
HD int depth() { return 0; }
template <class T, class... Ts> HD int depth(T &&, Ts &&...rest) { return sizeof...(Ts) + depth(std::forward<Ts>(rest)...); }
template <int... Ns> struct Sum { static constexpr int value = (0 + ... + Ns); };
template <class T> struct Box { T item; HD Box(T item) : item(item) {} };
template <template <class> class C, class T> HD C<double> widen(C<T> box) { return box.item / 2.0; }
template <auto V> HD auto constant() { return V; }
template <class> struct Arity;
template <class R, class... Args> struct Arity<R(Args...)> : std::integral_constant<int, sizeof...(Args)> {};
template <class F, size_t... Is> HD void unrolled(F f, std::index_sequence<Is...>) { (f(std::integral_constant<int, Is>{}), ...); }
template <class T, class = void> struct HasItem : std::false_type {};
template <class T> struct HasItem<T, std::void_t<decltype(T::item)>> : std::true_type {};
template <class... Fs> struct Overloaded : Fs... { using Fs::operator()...; };
template <class... Fs> Overloaded(Fs...) -> Overloaded<Fs...>;

HD void packs(Log &log) {
    log(minus_right(9, 4, 2), minus_left(9, 4), minus_left(), depth(1, 2.0, 'c'), Sum<1, 2, 3>::value, Sum<>::value);
    log(widen(Box(5)).item * 2, constant<'a'>(), sizeof(constant<1l>()), Arity<int(char, float)>::value);
    unrolled([&](auto i) { log(Sum<i, decltype(i)::value>::value); }, std::make_index_sequence<5>{});
    log(HasItem<Box<int>>::value, HasItem<int>::value);
    Overloaded either{[](int) { return 1; }, [](float) { return 2; }};
    log(either(1), either(1.0f));
}

HD int add(int a, int b) { return a + b; }
HD float add(float a, float b) { return a + b + 1; }
template <class T> HD T larger(T a, T b) { return a < b ? b : a; }
template <int (*F)(int, int)> HD int fixed() { return F(3, 4); }
template <class... Ts> HD int later(Ts... xs) { return [=] { return (xs * ...); }(); }
template <class... Ts> HD void each(Log &log, Ts... xs) { ([&] { log(xs + sizeof(Ts)); }(), ...); }
struct Counter {
    int n = 1;
    HD int bump() { return [this] { return ++n; }() + [*this]() mutable { return n += 10; }() + n; }
};

HD void functions(Log &log) {
    int a = 1, b = 2, row[2] = {3, 4};
    auto copied = [=]() mutable { return a += b + row[1]; };
    auto nested = [&, c = b * 5](int x) { return [=, &b](auto y) { return b += x + y + c + a; }; };
    a = 50;
    each(log, 1, 'a'), each(log);
    log(copied()), log(copied()), log(nested(1)(2.5)), log(a, b, later(2, 3, 4), Counter().bump());
    int (*table[])(int, int) = {add, larger, &larger<int>, [](int x, int y) { return x * y; }};
    for (auto f : table) log(f(a, 3), f == table[1]);
    int (&same)(int, int) = add;
    log(same(1, 2), fixed<add>(), fixed<larger<int>>(), ({ int t = a; t * t; }));
}

HD constexpr int operator""_k(unsigned long long n) { return n * 1000; }
HD int total(std::initializer_list<int> list) { int sum = 0; for (int x : list) sum += x; return sum; }

HD void library(Log &log, std::tuple<char, double, short> given) {
    std::array<int, 3> numbers{1, 2, 3};
    for (auto &n : numbers) n = std::plus<>()(n, std::max(n, 2));
    auto [x, y, z] = numbers;
    auto &[c, d, s] = given;
    std::pair both(x, 2.5);
    std::swap(x, y);
    log(x, y, z, c, d, s, both.second * 2, total({1, 2, 3}), std::min({4, 2, 6}), 3_k, sizeof(given));
    std::tie(x, std::ignore) = std::make_tuple(7, 8);
    log(x, std::apply([](auto... parts) { return (parts + ...); }, given), std::make_pair(1, 2) < std::make_pair(1, 3));
    for (auto [first, second] : {both, both}) log(first + second);
    static_assert(std::is_same_v<std::common_type_t<char, int, float>, float> && std::is_same_v<std::decay_t<int (&)[2]>, int *>);
    static_assert(std::is_base_of_v<std::true_type, HasItem<Box<int>>> && !std::is_default_constructible_v<Box<int>>);
    static_assert(std::is_copy_assignable_v<Log> && !std::is_assignable_v<const int &, int> && alignof(std::aligned_storage_t<3, 8>) == 8);
    static_assert(std::is_same_v<std::make_unsigned_t<long>, size_t> && std::is_invocable_v<Log, int> && std::is_integral<const int>::value);
}

HD void all(Log &log, std::tuple<char, double, short> given) { packs(log), functions(log), library(log, given); }
__managed__ Log on_device;
__global__ void run(std::tuple<char, double, short> given) { all(on_device, given); }

int main() {
    Log on_host = {};
    all(on_host, {1, 2.0, 3});
    run<<<1, 1>>>({1, 2.0, 3});
    if (cudaDeviceSynchronize() != cudaSuccess || on_host.count != on_device.count) printf("%d entries\n", on_device.count);
    for (int i = 0; i < on_host.count; i++)
        if (on_host.values[i] != on_device.values[i])
            return printf("entry %d is %d, not %d\n", i, on_device.values[i], on_host.values[i]);
    puts("PASS");
}
