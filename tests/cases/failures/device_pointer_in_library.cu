// The fault is inside the C library, but the line to blame is the caller's.
int main(int argc, char **argv) {
    char *text;
    cudaMalloc(&text, 4096);
    strcpy(text, argv[0]);  // FAILS: device-pointer
}
