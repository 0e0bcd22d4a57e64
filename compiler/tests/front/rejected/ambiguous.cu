struct Left { int x; };
struct Right { int x; };
struct Both : Left, Right {
    __device__ int get() { return x; } // error[ambiguous-name]: could mean either
};
struct Chosen : Left, Right { using Left::x; };

namespace coarse { constexpr int TILE = 32; }
namespace fine { constexpr int TILE = 8; }
using namespace coarse;
using namespace fine;

__global__ void k(int *out, Both both, Chosen chosen) {
    out[0] = both.x; // error[ambiguous-name]: could mean either
    out[1] = TILE; // error[ambiguous-name]: could mean either
    out[2] = both.Right::x + chosen.x + fine::TILE;
}
