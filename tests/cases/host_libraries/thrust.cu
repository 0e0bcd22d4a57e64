// Thrust's algorithms give the standard library's results, on the device, on the host and inside a kernel.
#include <assert.h>
#include <stdio.h>
#include <thrust/device_vector.h>
#include <thrust/random.h>

#include <numeric>

using namespace thrust::placeholders;
typedef std::vector<int> Ints;

struct by_last_digit {
    __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};
struct look_up {
    const int *table;
    __device__ int operator()(int i) const { return table[i]; }
};
struct add_to_second {
    template <class Tuple> __device__ void operator()(Tuple t) { thrust::get<1>(t) += thrust::get<0>(t); }
};

__global__ void in_a_kernel(int *data, int n, int *sum) {
    thrust::sort(thrust::seq, data, data + n, thrust::greater<int>());
    *sum = thrust::reduce(thrust::device, data, data + n);
}

template <class Vector> void check_algorithms(const Ints &input) {
    Vector in = input, out(input.size());
    Ints want(input.size());
    assert(thrust::reduce(in.begin(), in.end(), 5) == std::accumulate(input.begin(), input.end(), 5));
    assert(thrust::max_element(in.begin(), in.end()) - in.begin() ==
           std::max_element(input.begin(), input.end()) - input.begin());

    thrust::transform(in.begin(), in.end(), in.begin(), out.begin(), 2 * _1 + _2);
    thrust::exclusive_scan(out.begin(), out.end(), out.begin(), 7);
    std::transform_exclusive_scan(input.begin(), input.end(), want.begin(), 7, std::plus<>(), [](int x) { return 3 * x; });
    assert(out == want);

    out = want = input;
    out.erase(thrust::remove_if(out.begin(), out.end(), _1 < 40), out.end());
    want.erase(std::remove_if(want.begin(), want.end(), [](int x) { return x < 40; }), want.end());
    thrust::stable_sort(out.begin(), out.end(), by_last_digit());
    std::stable_sort(want.begin(), want.end(), by_last_digit());
    assert(out == want);

    // A histogram, as the lengths of the runs of sorted keys.
    Vector counts(input.size());
    thrust::sort(in.begin(), in.end());
    auto ends = thrust::reduce_by_key(in.begin(), in.end(), thrust::make_constant_iterator(1), in.begin(), counts.begin());
    assert(ends.first - in.begin() == 100 && in[0] == -10 && counts[20] == std::count(input.begin(), input.end(), 10));
    assert(thrust::lower_bound(in.begin(), ends.first, 5) - in.begin() == 15);
}

int main() {
    thrust::default_random_engine engine;
    engine.discard(9999);
    assert(engine() == 399268537);  // The C++ standard's value for `minstd_rand`.
    Ints input(1100);
    for (int &x : input) x = thrust::uniform_int_distribution<int>(-10, 89)(engine);
    check_algorithms<thrust::host_vector<int>>(input);
    check_algorithms<thrust::device_vector<int>>(input);

    thrust::device_vector<float> keys = {2.5f, -1, 2.5f, -3};
    thrust::device_vector<int> order(4), table = {10, 20, 30, 40};
    thrust::sequence(order.begin(), order.end());
    thrust::sort_by_key(keys.begin(), keys.end(), order.begin(), thrust::greater<float>());
    assert(order == Ints({0, 2, 1, 3}) && keys.back() == -3);
    thrust::transform(order.begin(), order.end(), order.begin(), look_up{thrust::raw_pointer_cast(&table[0])});
    auto both = thrust::make_zip_iterator(thrust::make_tuple(order.begin(), table.begin()));
    thrust::for_each(both, both + 4, add_to_second());
    assert(table == Ints({20, 50, 50, 80}));
    thrust::sort(both, both + 4);
    table.insert(table.begin() + 1, 2, 9);
    table[0] += 1;
    Ints backwards;
    thrust::copy(table.rbegin(), table.rend(), std::back_inserter(backwards));
    assert(backwards == Ints({80, 50, 50, 9, 9, 21}) && order == Ints({10, 20, 30, 40}));

    const int limit = 50;
    assert(thrust::count_if(table.begin(), table.end(), [=] __device__(int x) { return x >= limit; }) == 3);

    thrust::universal_vector<int> shared = input, sum(1);
    in_a_kernel<<<1, 1>>>(shared.data().get(), 70, sum.data().get());
    cudaDeviceSynchronize();
    assert(std::is_sorted(&shared[0], &shared[70], std::greater<>()));
    assert(sum[0] == std::accumulate(&input[0], &input[70], 0));
    puts("PASS");
}
