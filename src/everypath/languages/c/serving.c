/* Stops at the top of main, and forks once for each test: a third of the cost of a new process.
 *
 * A request is its size, then the name of the input file and the arguments, each ended by a zero.
 * The answers are the child's process id and, once it has ended, its wait status.
 */

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char **arguments;

static void receive(int from, void *into, size_t size)
{
    char *next = into;
    ssize_t got;

    for (; size > 0; next += got, size -= got)
        if ((got = read(from, next, size)) <= 0)
            _exit(0);
}

static void answer(int to, int32_t number)
{
    if (write(to, &number, sizeof number) != sizeof number)
        _exit(0);
}

/* In the child. Returns argc. */
static int adopt(char *request, uint32_t size)
{
    int count = 0, input = open(request, O_RDONLY);
    char *word;

    if (input < 0 || dup2(input, STDIN_FILENO) < 0)
        _exit(126);
    close(input);
    arguments = calloc(size + 1, sizeof *arguments);
    for (word = request + strlen(request) + 1; word < request + size; word += strlen(word) + 1)
        arguments[count++] = word;
    return count;
}

int everypath_serve(int count)
{
    const char *pipes = getenv("EVERYPATH_SERVER");
    int before = errno, from, to, status;
    char *request = NULL;
    uint32_t size;
    pid_t child;

    arguments = NULL;
    if (!pipes || sscanf(pipes, "%d %d", &from, &to) != 2)
        return count;
    unsetenv("EVERYPATH_SERVER");
    for (;;) {
        receive(from, &size, sizeof size);
        request = realloc(request, size);
        receive(from, request, size);
        if ((child = fork()) < 0)
            _exit(1);
        setpgid(child, child); /* on both sides, as either may run first */
        if (child == 0)
            break;
        answer(to, child);
        waitpid(child, &status, 0);
        answer(to, status);
    }
    close(from);
    close(to);
    count = adopt(request, size);
    errno = before;
    return count;
}

void *everypath_arguments(void *given) { return arguments ? arguments : given; }
