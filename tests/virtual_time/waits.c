// Waits for 2.5 s in the way that each line of input names, and prints how long that took.
#define _GNU_SOURCE
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

static const struct timespec SPAN = {2, 500000000}, HALF = {0, 500000000};
static int never[2];
static sem_t notified;
static volatile int signals;

static long now_ms(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static struct timespec deadline(clockid_t clock) {
  long ms = now_ms(clock) + 2500;
  return (struct timespec){ms / 1000, ms % 1000 * 1000000};
}

static void count(int number) { signals++; }
static void notify(union sigval value) { if (value.sival_int == 7) sem_post(&notified); }
static void *help(void *unused) { usleep(20); signals++; return NULL; }
static void *nap(void *unused) { nanosleep(&SPAN, NULL); return NULL; }

// Returns whether the wait gave the result that its timeout should.
static int wait_by(const char *way) {
#define WAY(name) if (!strcmp(way, name))
  struct timespec span = SPAN, wall = deadline(CLOCK_REALTIME), steady = deadline(CLOCK_MONOTONIC);
  struct itimerspec once = {{0, 0}, SPAN}, ticking = {HALF, HALF}, left;
  struct pollfd polled = {never[0], POLLIN};
  struct epoll_event event;
  fd_set set;
  FD_ZERO(&set);
  FD_SET(never[0], &set);
  int word = 0;
  uint64_t expirations;
  timer_t timer;
  WAY("nanosleep") return syscall(SYS_nanosleep, &span, NULL) == 0;
  WAY("clock_nanosleep") return clock_nanosleep(CLOCK_BOOTTIME, 0, &span, NULL) == 0;
  WAY("sleep_until") return clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &wall, NULL) == 0;
  WAY("short_sleeps") { for (int i = 0; i < 5000; i++) usleep(500); return 1; }
  WAY("poll") return poll(&polled, 1, 2500) == 0 && !polled.revents;
  WAY("ppoll") return ppoll(&polled, 1, &span, NULL) == 0;
  WAY("select") {
    struct timeval limit = {2, 500000};
    return select(never[0] + 1, &set, NULL, NULL, &limit) == 0 && !FD_ISSET(never[0], &set) &&
           !limit.tv_sec && !limit.tv_usec;
  }
  WAY("pselect") return pselect(never[0] + 1, &set, NULL, NULL, &span, NULL) == 0;
  WAY("epoll_wait") return epoll_wait(epoll_create1(0), &event, 1, 2500) == 0;
  WAY("epoll_pwait2") return syscall(441, epoll_create1(0), &event, 1, &span, NULL, 0) == 0;
  WAY("futex") return syscall(SYS_futex, &word, FUTEX_WAIT, 0, &span) < 0 && errno == ETIMEDOUT;
  WAY("semaphore") return sem_timedwait(&notified, &wall) < 0 && errno == ETIMEDOUT;
  WAY("steady_semaphore") return sem_clockwait(&notified, CLOCK_MONOTONIC, &steady) < 0;
  WAY("sigtimedwait") {
    sigset_t none;
    sigemptyset(&none);
    return sigtimedwait(&none, NULL, &span) < 0 && errno == EAGAIN;
  }
  WAY("semtimedop") {
    int id = semget(IPC_PRIVATE, 1, 0600);
    int has_timed_out = semtimedop(id, &(struct sembuf){0, -1, 0}, 1, &span) < 0 && errno == EAGAIN;
    return semctl(id, 0, IPC_RMID) == 0 && has_timed_out;
  }
  WAY("just_come") {
    // It waits until its clock is beyond a deadline, which must take a tick and not for ever.
    long end = now_ms(CLOCK_REALTIME) + 2499;
    struct timespec until = {end / 1000, end % 1000 * 1000000};
    while (now_ms(CLOCK_REALTIME) <= end) sem_timedwait(&notified, &until);
    return 1;
  }
  WAY("raw_spin") {
    struct timespec now;
    usleep(2400000);
    do {
      syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
      ppoll(&polled, 1, &(struct timespec){0, 0}, NULL);
    } while (now.tv_sec < steady.tv_sec || (now.tv_sec == steady.tv_sec && now.tv_nsec < steady.tv_nsec));
    return 1;
  }
  WAY("alarm") { alarm(2); usleep(500000); int rest = alarm(2); pause(); return rest == 2; }
  WAY("setitimer") {
    struct itimerval every = {{0, 500000}, {0, 500000}}, off = {0}, old;
    setitimer(ITIMER_REAL, &every, NULL);
    for (signals = 0; signals < 5;) pause();
    setitimer(ITIMER_REAL, &off, &old);
    return old.it_interval.tv_usec == 500000;
  }
  WAY("posix_timer") {
    timer_create(CLOCK_MONOTONIC, NULL, &timer);
    timer_settime(timer, TIMER_ABSTIME, &(struct itimerspec){{0, 0}, steady}, NULL);
    timer_gettime(timer, &left);
    pause();
    return left.it_value.tv_sec == 2 && timer_delete(timer) == 0;
  }
  WAY("posix_timer_thread") {
    struct sigevent how = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = notify};
    how.sigev_value.sival_int = 7;
    timer_create(CLOCK_REALTIME, &how, &timer);
    timer_settime(timer, 0, &once, NULL);
    return sem_wait(&notified) == 0;
  }
  WAY("timerfd") {
    int file = timerfd_create(CLOCK_MONOTONIC, 0);
    timerfd_settime(file, 0, &ticking, NULL);
    usleep(2200000);
    timerfd_gettime(file, &left);
    int is_right = read(file, &expirations, 8) == 8 && expirations == 4;
    is_right &= left.it_value.tv_nsec == 300000000 && read(file, &expirations, 8) == 8;
    return close(file) == 0 && is_right;
  }
  WAY("copied_timerfd") {
    int file = timerfd_create(CLOCK_MONOTONIC, 0), copy = dup(file);
    if (!fork()) _exit(timerfd_settime(file, 0, &once, NULL));
    wait(NULL);
    close(file);
    return read(copy, &expirations, 8) == 8 && expirations == 1;
  }
  WAY("interrupted_sleep") {
    alarm(1);
    int was_interrupted = nanosleep(&span, &span) < 0 && errno == EINTR;
    return was_interrupted && nanosleep(&span, NULL) == 0;
  }
  WAY("ignored_signal") {
    if (!fork()) { sleep(1); _exit(0); }
    return epoll_wait(epoll_create1(0), &event, 1, 2500) == 0 && wait(NULL) > 0;
  }
  WAY("thread") {
    pthread_t thread;
    pthread_create(&thread, NULL, nap, NULL);
    return pthread_join(thread, NULL) == 0;
  }
  WAY("helper") {
    // It computes until another thread has slept for a moment, as Go's runtime does.
    pthread_t thread;
    signals = 0;
    pthread_create(&thread, NULL, help, NULL);
    while (!signals) continue;
    return nanosleep(&span, NULL) == 0;
  }
  WAY("child") return system("sleep 2.5") == 0;
  WAY("spin") {
    long end = now_ms(CLOCK_MONOTONIC) + 2500;
    for (usleep(2300000); now_ms(CLOCK_MONOTONIC) < end;) continue;
    return 1;
  }
  WAY("terminal_timeout") {
    struct termios modes, timed;
    tcgetattr(0, &modes);
    timed = modes;
    timed.c_lflag &= ~ICANON;
    timed.c_cc[VMIN] = 0;
    timed.c_cc[VTIME] = 1;
    tcsetattr(0, TCSANOW, &timed);
    int got = 0;
    for (int i = 0; i < 25; i++) got |= read(0, &word, 1);
    tcsetattr(0, TCSANOW, &modes);
    return got == 0;
  }
  return 0;
}

int main(void) {
  char way[40];
  if (pipe(never)) return 1;
  sem_init(&notified, 0, 0);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = count}, NULL);
  puts("ready");
  while (scanf("%39s", way) == 1) {
    long steady = now_ms(CLOCK_MONOTONIC), wall = now_ms(CLOCK_REALTIME);
    const char *verdict = wait_by(way) ? "right" : "wrong";
    printf("%s after %ld and %ld ms\n", verdict, now_ms(CLOCK_MONOTONIC) - steady,
           now_ms(CLOCK_REALTIME) - wall);
  }
}
