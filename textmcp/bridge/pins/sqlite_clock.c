/* This makes SQLite, which asks the system for the time by itself, read the file of
   `python_clock.py`. A callback in Python would wait for the interpreter's lock while it holds the
   database's, and so could deadlock. */
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

static const long long UNIX_EPOCH_IN_JULIAN_MS = 210866760000000;

/* This is the start of `sqlite3_vfs`, whose layout is part of SQLite's stable interface. */
struct vfs {
  int version, sizes[2];
  struct vfs *next;
  void *others[14];
  int (*current_time)(struct vfs *, long long *);
};

static const char *clock_path;

static int current_time(struct vfs *vfs, long long *julian_ms) {
  char sign[2] = "";
  long long seconds = 0, ms = 0;
  FILE *file = fopen(clock_path, "re");
  int is_offset = !file || fscanf(file, "%1[+-]", sign) == 1;
  if (file) {
    if (fscanf(file, "%lld.%3lld", &seconds, &ms) != 2) is_offset = 1;
    fclose(file);
  }
  struct timeval real = {0, 0};
  if (is_offset) gettimeofday(&real, NULL);
  ms = (seconds * 1000 + ms) * (sign[0] == '-' ? -1 : 1);
  *julian_ms = UNIX_EPOCH_IN_JULIAN_MS + real.tv_sec * 1000LL + real.tv_usec / 1000 + ms;
  return 0;
}

void textmcp_pin_sqlite(struct vfs *first, const char *path) {
  clock_path = strdup(path);
  for (struct vfs *each = first; each; each = each->next) {
    if (each->version >= 2) each->current_time = current_time;
  }
}
