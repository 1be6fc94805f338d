/* Reads the wall clock in every way, and times each kind of wait until a wall-clock time. */
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

static long began;

static long milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static struct timespec later(struct timespec at, long ms) {
    long nanoseconds = at.tv_nsec + ms * 1000000;
    return (struct timespec){at.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

static struct timespec in(clockid_t clock, long ms) {
    struct timespec now;
    began = milliseconds();
    clock_gettime(clock, &now);
    return later(now, ms);
}

static void took(const char *what) { printf("%s %ld\n", what, milliseconds() - began); }

static void ignore(int number) {}

static void wait_on_timerfd(const char *what, clockid_t clock) {
    long ticks;
    int timer = timerfd_create(clock, 0);
    timerfd_settime(timer, TFD_TIMER_ABSTIME, &(struct itimerspec){{0}, in(clock, 50)}, NULL);
    read(timer, &ticks, sizeof ticks);
    took(what);
}

int main(void) {
    struct timespec at, raw;
    struct timeval day, raw_day;
    clock_gettime(CLOCK_REALTIME_COARSE, &at);
    syscall(SYS_clock_gettime, CLOCK_REALTIME, &raw);
    gettimeofday(&day, NULL);
    syscall(SYS_gettimeofday, &raw_day, NULL);
    printf("%ld %ld %ld %ld %ld\n", time(NULL), at.tv_sec, raw.tv_sec, day.tv_sec, raw_day.tv_sec);
    printf("%ld %ld %ld %ld\n", at.tv_nsec / 1000, raw.tv_nsec / 1000, day.tv_usec, raw_day.tv_usec);

    at = in(CLOCK_REALTIME, 50);
    clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &at, NULL);
    took("sleep");

    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    at = in(CLOCK_REALTIME, 50);
    pthread_cond_timedwait(&condition, &mutex, &at);
    took("condition");

    wait_on_timerfd("timerfd", CLOCK_REALTIME);
    wait_on_timerfd("monotonic", CLOCK_MONOTONIC);

    timer_t timer;
    sigset_t alarm = {{1 << (SIGALRM - 1)}};
    sigprocmask(SIG_BLOCK, &alarm, NULL);
    timer_create(CLOCK_REALTIME, NULL, &timer);
    timer_settime(timer, TIMER_ABSTIME, &(struct itimerspec){{0}, in(CLOCK_REALTIME, 50)}, NULL);
    sigwaitinfo(&alarm, NULL);
    sigprocmask(SIG_UNBLOCK, &alarm, NULL);
    took("timer");

    /* These two would never end if a signal made the wait begin anew. */
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    signal(SIGALRM, ignore);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 9000}, {0, 9000}}, NULL);
    for (at = in(CLOCK_REALTIME, 50); clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &at, NULL);) {}
    took("interrupted");
    signal(SIGALRM, SIG_IGN);
    at = in(CLOCK_REALTIME, 50);
    sem_timedwait(&semaphore, &at);
    took("ignoring");

    at = in(CLOCK_REALTIME, 0);
    for (int tick = 0; tick < 200; tick++) {
        at = later(at, 1);
        clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &at, NULL);
    }
    took("ticks");
}
