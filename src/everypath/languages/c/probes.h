/* The probes that everypath writes into a C program. They need only GNU C, in any -std. */

extern unsigned char *everypath_reached;
extern int everypath_recording;

int everypath_note(unsigned place);
void everypath_integer(unsigned place, long long value);
void everypath_real(unsigned place, double value);
void everypath_pointer(unsigned place, int is_set);
void everypath_output(unsigned place);
void everypath_leave(unsigned *place);
int everypath_serve(int count);
void *everypath_arguments(void *given);

#define EVERYPATH_SERVE(argc, argv) argc = everypath_serve(argc), argv = everypath_arguments(argv);

/* These two are true, so that they can stand inside a condition. */
#define EVERYPATH_WAY(n) (everypath_reached[n] = 1)
#define EVERYPATH_AT(n) (EVERYPATH_WAY(n), !everypath_recording || everypath_note(n))

/* A function's return is the place after its call. */
#define EVERYPATH_CALL(n) \
    unsigned everypath_frame __attribute__((cleanup(everypath_leave))) = EVERYPATH_AT(n) + n;

/* A condition's two ways are the places after it. */
#define EVERYPATH_TEST(n, ...) \
    ((EVERYPATH_AT(n), (__VA_ARGS__)) ? EVERYPATH_WAY(n + 1) : !EVERYPATH_WAY(n + 2))

/* Every arm must compile for every type, so each sees the value only if it is of its class. */
#define EVERYPATH_CLASS(v, low, high) \
    (__builtin_classify_type(v) >= low && __builtin_classify_type(v) <= high)
#define EVERYPATH_AS(v, low, high) __builtin_choose_expr(EVERYPATH_CLASS(v, low, high), v, 0)
#define EVERYPATH_KEEP(n, v) \
    if (!everypath_recording) ; \
    else if (EVERYPATH_CLASS(v, 1, 4)) everypath_integer(n, EVERYPATH_AS(v, 1, 4)); \
    else if (EVERYPATH_CLASS(v, 8, 8)) everypath_real(n, EVERYPATH_AS(v, 8, 8)); \
    else if (EVERYPATH_CLASS(v, 5, 5)) everypath_pointer(n, EVERYPATH_AS(v, 5, 5) != 0);

/* The comma makes a plain value of a bit-field. A register leaves the stack to deep recursion. */
#define EVERYPATH_HOLD(...) register __auto_type everypath_value = ((void) 0, (__VA_ARGS__));
#define EVERYPATH_SEE(n, ...) \
    __extension__({ EVERYPATH_HOLD(__VA_ARGS__) EVERYPATH_KEEP(n, everypath_value) (void) 0; })
#define EVERYPATH_RETURN(n, ...) \
    { EVERYPATH_HOLD(__VA_ARGS__) EVERYPATH_KEEP(n, everypath_value) return everypath_value; }

#define EVERYPATH_OUTPUT(n) if (everypath_recording) everypath_output(n);
