void elsewhere(int);

int main() {
    elsewhere(1);  // ERROR: `elsewhere(int)` is declared and used, but never defined
}
