/* An integer calculator with variables. Each line is an assignment, a command or an expression. */

#include <ctype.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#define MOST_VARIABLES 4

struct variable {
    char name[16];
    long value;
};

static struct variable variables[MOST_VARIABLES];
static int variable_count, base = 10;
static const char *cursor;
static jmp_buf recovery;

static long conditional(void);

static void fail(const char *message)
{
    printf("error: %s\n", message);
    longjmp(recovery, 1);
}

static void skip_spaces(void)
{
    while (*cursor == ' ' || *cursor == '\t')
        cursor++;
    if (*cursor == '#')
        cursor += strlen(cursor);
}

static int accept(const char *word)
{
    size_t length = strlen(word);

    skip_spaces();
    if (strncmp(cursor, word, length) != 0)
        return 0;
    cursor += length;
    return 1;
}

static int digit_value(int c)
{
    if (isdigit(c))
        return c - '0';
    if (isxdigit(c))
        return tolower(c) - 'a' + 10;
    return 99;
}

static long number(void)
{
    long value = 0;
    int radix = 10;

    if (accept("0x"))
        radix = 16;
    else if (accept("0b"))
        radix = 2;
    for (; digit_value(*cursor) < radix || *cursor == '_'; cursor++)
        if (*cursor != '_')
            value = value * radix + digit_value(*cursor);
    if (*cursor == 'k') {
        cursor++;
        value *= 1000;
    }
    return value;
}

static void read_name(char *name)
{
    int length = 0;

    skip_spaces();
    while (length < 15 && (isalpha(*cursor) || (length > 0 && isdigit(*cursor))))
        name[length++] = *cursor++;
    name[length] = '\0';
}

static struct variable *find(const char *name)
{
    for (int i = 0; i < variable_count; i++)
        if (strcmp(variables[i].name, name) == 0)
            return &variables[i];
    return NULL;
}

static void assign(const char *name, long value)
{
    struct variable *slot = find(name);

    if (slot == NULL) {
        if (variable_count == MOST_VARIABLES)
            fail("too many variables");
        slot = &variables[variable_count++];
        strcpy(slot->name, name);
    }
    slot->value = value;
}

static long gcd(long a, long b)
{
    while (b != 0) {
        long rest = a % b;
        a = b;
        b = rest;
    }
    return a < 0 ? -a : a;
}

static long factorial(long n)
{
    if (n < 0 || n > 20)
        fail("out of range");
    return n < 2 ? 1 : n * factorial(n - 1);
}

static long square_root(long n)
{
    long root = 0;

    if (n < 0)
        fail("out of range");
    while ((root + 1) * (root + 1) <= n)
        root++;
    return root;
}

static long raised(long value, long exponent)
{
    long result = 1;

    if (exponent < 0)
        fail("negative exponent");
    for (; exponent > 0; exponent /= 2, value *= value)
        if (exponent % 2)
            result *= value;
    return result;
}

static long floor_divide(long a, long b)
{
    if (b == 0)
        fail("division by zero");
    if (a % b != 0 && (a < 0) != (b < 0))
        return a / b - 1;
    return a / b;
}

static long call(const char *name)
{
    long first = conditional(), second = first;

    if (accept(","))
        second = conditional();
    if (!accept(")"))
        fail("missing )");
    if (strcmp(name, "gcd") == 0)
        return gcd(first, second);
    if (strcmp(name, "lcm") == 0)
        return floor_divide(first * second, gcd(first, second));
    if (strcmp(name, "min") == 0)
        return first < second ? first : second;
    if (strcmp(name, "sqrt") != 0)
        fail("unknown function");
    return square_root(first);
}

static long primary(void)
{
    char name[16];

    if (accept("(")) {
        long value = conditional();
        if (!accept(")"))
            fail("missing )");
        return value;
    }
    if (isdigit(*cursor))
        return number();
    read_name(name);
    if (name[0] == '\0')
        fail("expected a value");
    if (accept("("))
        return call(name);
    if (find(name) == NULL)
        fail("unknown variable");
    return find(name)->value;
}

static long unary(void)
{
    long value;

    if (accept("-"))
        return -unary();
    if (accept("~"))
        return ~unary();
    value = primary();
    while (accept("!"))
        value = factorial(value);
    if (accept("^"))
        value = raised(value, unary());
    return value;
}

static long product(void)
{
    long value = unary();

    for (;;) {
        if (accept("*")) {
            value *= unary();
        } else if (accept("/")) {
            value = floor_divide(value, unary());
        } else if (accept("%")) {
            long divisor = unary();
            value -= floor_divide(value, divisor) * divisor;
        } else {
            return value;
        }
    }
}

static long sum(void)
{
    long value = product();

    for (;;) {
        if (accept("+"))
            value += product();
        else if (accept("-"))
            value -= product();
        else
            return value;
    }
}

static long comparison(void)
{
    long value = sum();

    if (accept("<="))
        return value <= sum();
    if (accept("<"))
        return value < sum();
    if (accept("=="))
        return value == sum();
    return value;
}

static long conditional(void)
{
    long value = comparison(), yes, no;

    if (!accept("?"))
        return value;
    yes = conditional();
    if (!accept(":"))
        fail("missing :");
    no = conditional();
    return value != 0 ? yes : no;
}

static void print_digits(long value, int position)
{
    int group = base == 10 ? 3 : 4;

    if (value >= base) {
        print_digits(value / base, position + 1);
        if ((position + 1) % group == 0)
            putchar('_');
    }
    putchar("0123456789abcdef"[value % base]);
}

static void print_value(long value)
{
    if (value < 0) {
        putchar('-');
        value = -value;
    }
    if (base != 10)
        printf(base == 16 ? "0x" : "0b");
    print_digits(value, 0);
    putchar('\n');
}

static void list_variables(void)
{
    for (int i = 0; i < variable_count; i++) {
        printf("%s = ", variables[i].name);
        print_value(variables[i].value);
    }
}

static void run_line(const char *line)
{
    char name[16];
    long value;

    cursor = line;
    if (accept(":hex")) {
        base = 16;
    } else if (accept(":bin")) {
        base = 2;
    } else if (accept(":list")) {
        list_variables();
    } else if (accept("let ")) {
        read_name(name);
        if (!accept("="))
            fail("missing =");
        assign(name, conditional());
    } else if (*cursor != '\0') {
        value = conditional();
        if (*cursor != '\0')
            fail("unexpected text");
        print_value(value);
    }
}

int main(void)
{
    static char line[256];

    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        if (setjmp(recovery) == 0)
            run_line(line);
    }
    return 0;
}
