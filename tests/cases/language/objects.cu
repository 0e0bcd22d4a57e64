// Inheritance, lifetimes, virtual calls and allocation. Each test logs what happens, on the host and on the device.
#include <stdio.h>
#include <new>
#define HD __host__ __device__

struct Log {
    int count, values[400];
    HD Log &operator<<(long value) { return values[count++] = (int)value, *this; }
};

struct Empty {};
struct Plain { int i; char c; };
struct Padded { HD Padded() : i(1), c(2) {} int i; char c; };
struct OnPlain : Plain { char d; };
struct OnPadded : Padded, Empty { char d = 3; };
struct Twice : Empty { Empty first; int i; };
struct Left { int l = 4; HD int side() const { return l; } HD int pick(int) { return 1; } };
struct Right { double r; HD Right(double r, int times = 2) : r(r * times) {} };
struct Both : Left, Right { using Right::Right; using Left::pick; HD int pick(float) { return 2; } };
template <class D> struct Doubler { HD int twice() const { return 2 * static_cast<const D *>(this)->value(); } };
template <int N> struct Number : Left, Doubler<Number<N>> { HD int value() const { return N + l; } };

HD void bases(Log &log) {
    log << sizeof(OnPlain) << sizeof(OnPadded) << sizeof(Twice) << sizeof(Both);
    OnPadded padded;
    static_cast<Padded &>(padded) = Padded();
    static_cast<Empty &>(padded) = Empty();
    OnPlain listed{{5, 6}, 7};
    log << padded.i << padded.d << listed.c << listed.d;
    Both both(2.5), *none = nullptr;
    Right *right = &both, *still_none = none, sliced = both;
    log << both.side() << right->r << (still_none == nullptr) << (static_cast<Both *>(right) == &both) << sliced.r;
    log << both.pick(1) << both.pick(1.0f) << both.Left::l << (right == &both) << Number<3>().twice();
    int Left::*field = &Left::l;
    int (Left::*method)() const = &Left::side;
    both.*field += 5;
    log << (both.*method)() << (&both)->*field;
}

struct Noisy {
    Log *log;
    int id;
    HD Noisy(Log &to, int id) : log(&to), id(id) { to << id; }
    HD Noisy(const Noisy &other) : log(other.log), id(other.id + 100) { *log << id; }
    HD Noisy(Noisy &&other) : log(other.log), id(other.id + 200) { *log << id; }
    HD Noisy &operator=(const Noisy &other) { return *log << other.id + 300, *this; }
    HD Noisy &operator=(Noisy &&other) { return *log << other.id + 400, *this; }
    HD ~Noisy() { *log << -id; }
    HD explicit operator bool() const { return id % 2; }
};
struct Holder : Noisy {
    Noisy parts[2];
    HD Holder(Log &log) : Noisy(log, 10), parts{{log, 11}, {log, 12}} {}
};
HD Noisy named(Log &log) { Noisy result(log, 20), other(log, 21); return result; }
HD Noisy passed(Noisy value) { return value; }

HD void lifetimes(Log &log) {
    for (int i = 0; i < 4; i++) {
        Noisy each(log, i);
        if (i == 0) continue;
        if (i == 2) break;
        if (Noisy(log, 5) && (i ? Noisy(log, 6) : Noisy(log, 7))) log << 999;
    }
    int turns = 0;
again:
    { Noisy inner(log, 8); if (++turns < 2) goto again; }
    while (Noisy test{log, ++turns}) log << 998;
    const Noisy &kept = Noisy(log, 9);
    Holder a(log), b = a, c = static_cast<Holder &&>(a);
    b = c;
    b = Holder(log);
    Noisy made = named(log);
    log << passed(made).id << kept.id;
}

struct Shape {
    int sides = 0;
    HD virtual ~Shape() {}
    HD virtual int area() const = 0;
    HD virtual Plain corner(int by) { return {by, 1}; }
};
struct Tagged { int tag = 7; HD virtual int label() { return tag; } HD virtual ~Tagged() {} };
struct Square : Shape, Tagged {
    Noisy noisy;
    HD Square(Log &log) : noisy(log, 30) { log << area(); }
    HD int area() const override { return 9; }
    HD int label() override { return noisy.id + Tagged::label(); }
};
struct Cube final : Square {
    using Square::Square;
    HD int area() const override { return 6 * Square::area(); }
    HD Plain corner(int by) override { return {by + noisy.id, 3}; }
};
struct Counted { int n = 5; HD ~Counted() { if (total) *total = *total * 10 + n; } int *total = nullptr; };

HD void dispatch(Log &log) {
    Shape *shapes[2] = {new Square(log), new Cube(log)};
    for (Shape *shape : shapes) log << shape->area() << shape->corner(2).i;
    Tagged *tagged = static_cast<Square *>(shapes[1]);
    log << tagged->label() << sizeof(Cube);
    delete shapes[0];
    delete tagged;
    int total = 0, *numbers = new int[log.count]{1, 2};
    Counted *many = new Counted[3];
    for (int i = 0; i < 3; i++) many[i].n += i, many[i].total = &total;
    delete[] many;
    log << total << numbers[1] << numbers[2];
    delete[] numbers;
    alignas(Noisy) char room[sizeof(Noisy)];
    (new (room) Noisy(log, 40))->~Noisy();
}

HD void all(Log &log) { bases(log), lifetimes(log), dispatch(log); }
__managed__ Log on_device;
__global__ void run() { all(on_device); }

int main() {
    Log on_host = {};
    all(on_host);
    run<<<1, 1>>>();
    if (cudaDeviceSynchronize() != cudaSuccess || on_host.count != on_device.count) printf("%d entries\n", on_device.count);
    for (int i = 0; i < on_host.count; i++)
        if (on_host.values[i] != on_device.values[i])
            return printf("entry %d is %d, not %d\n", i, on_device.values[i], on_host.values[i]);
    puts("PASS");
}
