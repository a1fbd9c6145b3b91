/* Writes a trace into a shared mapping, which outlives a crash, exit() or a kill.
 *
 * The file holds a header, a byte for each place, and, when recording, room for the events.
 */

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "serving.c"

enum form { NOTHING, INTEGER, REAL, POINTER };

struct header {
    uint64_t events; /* how many there were, which may be more than there is room for */
    uint64_t threads;
};

struct event {
    uint32_t place;
    uint16_t form;
    uint16_t thread;
    int64_t value;
};

static unsigned char unmapped[PLACES];
unsigned char *everypath_reached = unmapped;
int everypath_recording;

static struct header *header;
static struct event *events;
static uint64_t room;
static __thread uint16_t thread;

static void forget_thread(void) { thread = 0; }

__attribute__((constructor(101))) static void begin(void)
{
    const char *path = getenv("EVERYPATH_TRACE");
    size_t fixed = sizeof *header + PLACES;
    struct stat status;
    int before = errno, file = path ? open(path, O_RDWR) : -1;

    if (file >= 0 && fstat(file, &status) == 0) {
        void *map = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        if (map != MAP_FAILED) {
            header = map;
            everypath_reached = (unsigned char *) (header + 1);
            events = (struct event *) ((char *) map + fixed);
            room = (status.st_size - fixed) / sizeof *events;
            everypath_recording = room > 0;
            pthread_atfork(NULL, NULL, forget_thread);
        }
    }
    if (file >= 0)
        close(file);
    setrlimit(RLIMIT_CORE, &(struct rlimit) {0, 0}); /* a crash would leave a file among the tests */
    errno = before;
}

static void record(unsigned place, enum form form, int64_t value)
{
    uint64_t index = __atomic_fetch_add(&header->events, 1, __ATOMIC_RELAXED);

    if (index >= room) {
        everypath_recording = 0;
        return;
    }
    if (!thread)
        thread = __atomic_add_fetch(&header->threads, 1, __ATOMIC_RELAXED);
    events[index] = (struct event) {place, form, thread, value};
}

int everypath_note(unsigned place)
{
    record(place, NOTHING, 0);
    return 1;
}

void everypath_leave(unsigned *place)
{
    if (everypath_recording)
        record(*place, NOTHING, 0);
}

void everypath_integer(unsigned place, long long value) { record(place, INTEGER, value); }

void everypath_pointer(unsigned place, int is_set) { record(place, POINTER, is_set); }

void everypath_real(unsigned place, double value)
{
    int64_t bits;

    memcpy(&bits, &value, sizeof bits);
    record(place, REAL, bits);
}

void everypath_output(unsigned place)
{
    int before = errno;

    /* The program may have closed stdout, and then its FILE must not be touched. */
    if (fcntl(STDOUT_FILENO, F_GETFD) != -1)
        record(place, INTEGER, ftell(stdout));
    errno = before;
}
