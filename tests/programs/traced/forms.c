/* Forms of C that a probe could break. What it prints must not change. */
#include <assert.h>
#include <ctype.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { int x, y; } point;
typedef int (*operation)(int);
struct __attribute__((packed)) flags { unsigned low : 3, high : 5; };
enum colour { RED, GREEN = 1 ? 4 : 5 };
static int table[] = {1 && 2, 3};
static jmp_buf away;

static int twice(int n) { return 2 * n; }
static int (bracketed)(int n) { return n; }
static int (*chooser(int which))(int) { if (which) return twice; else return 0; }
static point moved(point p, const int by[static 2]) { p.x += by[0], p.y += by[1]; return p; }
static char *nothing(void) { return NULL; }
static unsigned low_of(struct flags f) { return f.low; }
static void leave(void) { longjmp(away, 1); }
static void pass_on(void) { return leave(); }
static long double half(register float x) { return x / 2; }

static int total(int count, ...)
{
    va_list rest;
    int sum = 0;
    va_start(rest, count);
    while (count--) sum += va_arg(rest, int);
    va_end(rest);
    return sum;
}

old(a, b, f)
    char *b;
    int (*f)();
{
    return (*f)(a) + *b;
}

int main(int argc, char **argv)
{
    static int calls = 1 || 0;
    struct flags f = {1, 2};
    point p = {1, 2}, *q = &p;
    operation op = chooser(1);
    int i, grid[2][2] = {{0}}, *at = table;
    size_t size = sizeof(argc && argv);

    for (i = 0; i < 4; i++)
        switch (i) {
        case 0: continue;
        case 1 ? 1 : 2: calls++; /* falls through */
        case GREEN: { calls *= 3; break; }
        default: ;
        }
    if (argc > 5) if (argc > 6) puts("no"); else puts("no"); else if (!nothing()) puts("null");
    do i--; while (i > 1 && isdigit('1'));
    for (;;) { if (++i > 3) goto done; }
done:
    f.low = 9; f.high++; q->x--; (*at)++; *at++; grid[1][0]++; --grid[1][1];
    argc ? puts("arm") : (i = 0);
    i = ({ int inner = i; inner + 1; }) ?: 7;
    assert(i && op);
    p = moved(p, (int[]){3, 4});
    if (!setjmp(away)) pass_on();
    printf("%d %d %u %d %d %d;\n", calls, i, low_of(f), f.high, p.x, p.y);
    printf("%d %d %d %d %zu {\n", op(2), bracketed(3), total(2, 4, 5), old(1, "a", twice), size);
    printf("%d %d %d %Lg\n", table[0], *at, grid[1][0] - grid[1][1], half(3));
}
