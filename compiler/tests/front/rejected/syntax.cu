// The parser recovers at each statement, and what a broken one declares causes no further errors.
struct Point { int x, y; } // error[missing-semicolon]: after `}`
const int N = 4 // error[missing-semicolon]: after `4`

__global__ void k(int *p, Point q) {
    int a = N // error[missing-semicolon]: after `N`
    int b = a + ; // error[syntax]: expected an expression, but found `;`
    p[b] = max(a 1); // error[syntax]: missing before `1`
    for (int i = 0, i < 3, i++) {} // error[syntax]: expected
    if a > 0 { p[0] = 1; } // error[syntax]: expected `(`
    if (a); p[1] = 1; else p[1] = 2; // error[syntax]: must follow its `if`
    int class_ = 1, while = 2; // error[syntax]: is a keyword
    using = 1; // error[syntax]: expected a name
    alignas; // error[syntax]: expected
    p[2] = 09; // error[bad-literal]: octal
    p[3] = 1f; // error[bad-literal]: `1.0f`
    return // error[missing-semicolon]: after `return`
}
