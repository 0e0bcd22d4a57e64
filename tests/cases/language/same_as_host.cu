// Each function runs on the device and, compiled by the host's compiler, on the host. The results must agree.
#include <cstdio>
#define HD __host__ __device__

HD int switches(int n) {
    int sum = 0;
    switch (n % 11 - 3) {
    case -3: sum += 1;
    case -1: sum += 2; break;
    case 0: case 1: return 77;
    default: sum += 4;
    case 5: for (int i = 0; i < n; i++) { if (i == 3) break; sum += 8; }
    case 7: sum += 16;
    }
    int count = n + 1, rounds = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { sum++;
    case 3: sum += 2;
    case 2: sum += 3;
    case 1: sum += 5;
        } while (--rounds > 0);
    }
    return sum;
}

struct Pair { int a, b; };
struct __attribute__((packed)) Packed { char tag; long wide; short few[3]; };
HD Pair swapped(Pair p) { p = {p.b, p.a}; return p; }
HD int aggregates(int n) {
    Pair grid[2][2] = {1, n, {3}, {{n, 6}}}, copy = swapped(grid[0][0]);
    (n & 1 ? grid[1][1] : copy).b += 100;
    Packed packed[2] = {{'a', n, {1, 2}}};
    packed[1] = packed[0];
    packed[1].wide <<= 33;
    packed[1].few[n % 3] -= n;
    char text[8] = "ab";
    return copy.a + 3 * copy.b + grid[0][1].b + grid[1][1].b + grid[1][0].a + text[n % 8] + (packed[1].wide >> 32) +
           packed[1].few[1];
}

struct Counted {
    int copies = 0, value;
    HD Counted(int value = 5) : value(value) {}
    HD Counted(const Counted &o) : copies(o.copies + 1), value(o.value) {}
    HD Counted &operator=(const Counted &o) { copies = o.copies + 10; return *this; }
    HD Counted operator++(int) { return Counted(value++); }
};
HD int by_value(Counted c) { return c.copies * 100 + c.value; }
HD int &larger(int &a, int &b) { return a > b ? a : b; }
HD int classes(int n) {
    Counted many[3], one = n, two(one);
    many[1] = two;
    const int &temporary = n + 1;
    int (limit) = 7;
    larger(limit, one.value) *= 2;
    int before = by_value(two++);
    return before + by_value(two) + by_value(many[n % 3]) + by_value(n) + temporary + limit + one.value;
}

HD int narrow(int n) {
    unsigned char byte = 250;
    signed char tiny = n * 9;
    bool flag = n & 6;
    short values[4] = {1, 2, 3, 4}, *p = values;
    int kept = byte += n;
    tiny >>= 1;
    flag += 2;
    *p++ *= 2.5f;
    p[1] = values[3] = 40000 + n;
    return kept + tiny + (unsigned short)tiny + flag + values[0] + values[2] + (&values[3] - p) + (char)byte;
}

HD int all(int which, int n) {
    return which == 0 ? switches(n) : which == 1 ? aggregates(n) : which == 2 ? classes(n) : narrow(n);
}
__managed__ int results[4][32];
__global__ void run() { results[blockIdx.x][threadIdx.x] = all(blockIdx.x, threadIdx.x); }

int main() {
    run<<<4, 32>>>();
    cudaDeviceSynchronize();
    for (int which = 0; which < 4; which++)
        for (int n = 0; n < 32; n++)
            if (results[which][n] != all(which, n)) {
                printf("function %d of %d gives %d, not %d\n", which, n, results[which][n], all(which, n));
                return 1;
            }
    puts("PASS");
}
