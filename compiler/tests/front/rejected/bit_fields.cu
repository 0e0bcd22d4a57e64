struct Wide { char c : 9; }; // error[bad-declaration]: from 1 to 8
struct Real { float f : 3; }; // error[bad-declaration]: must be an integer
struct Flags { unsigned kind : 3; };

__global__ void k(Wide wide, Real real, Flags flags) {
    unsigned *p = &flags.kind; // error[bad-operands]: no address
    unsigned &r = flags.kind; // error[type-mismatch]: `const` reference
    int local : 3; // error[bad-declaration]: only a field
}
