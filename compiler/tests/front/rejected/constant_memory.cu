__constant__ float full[16384];
__constant__ char extra; // error[too-large]: 65537 bytes
