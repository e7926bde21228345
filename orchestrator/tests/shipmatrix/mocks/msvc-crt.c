/* The minimal subset of Microsoft's static C runtime that a Rust program needs to start. */
typedef unsigned long long word;

int main(int, char **);
void exit(int);
void mainCRTStartup(void) { exit(main(0, 0)); }

word __security_cookie = 0x2b992ddfa232;
void __security_check_cookie(word cookie) { (void)cookie; }

#define IN(name) __attribute__((section(name), used))
IN(".tls") char _tls_start = 0;
IN(".tls$ZZZ") char _tls_end = 0;
IN(".CRT$XLA") void *const __xl_a = 0;
IN(".CRT$XLZ") void *const __xl_z = 0;
unsigned _tls_index;
const struct {
    const void *start, *end, *index, *callbacks;
    unsigned zero_fill, characteristics;
} _tls_used = {&_tls_start, &_tls_end, &_tls_index, &__xl_a + 1, 0, 0};

/* A marker that identifies the runtime that an executable was linked with. */
const char mock_runtime[] = "linked with the mock of libcmt";
#pragma comment(linker, "/include:mock_runtime")
#pragma comment(lib, "libucrt")
