// Like C's <assert.h>, this takes a fresh look at NDEBUG each time it is included.

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __mc_assert_fail(#__VA_ARGS__))
#endif
