#include <algorithm>

struct Unordered {};

int main() {
    Unordered items[2];
    std::sort(items, items + 2);  // ERROR
}
